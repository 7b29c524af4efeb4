/* Where a run goes, and in which form. */
#ifndef LMX_OUTPUT_H
#define LMX_OUTPUT_H

#include "options.h"
#include "trace/verify.h"

#include <stdio.h>

enum { HIDE_CLOCKS = 1, HIDE_REASONS = 2, HIDE_STATE = 4, HIDE_SUMMARY = 8 };

enum { FORMAT_TEXT, FORMAT_JSONL }; /* the first of them */

typedef struct {
    int format;
    const char *path; /* NULL for standard output */
    unsigned hidden;
    bool by_rank, coloured, vector_clocks;
    int width;
    size_t most_events;
} output;

bool output_choose(output *o, const options *given, lmx_error *error);
/* Writes the run, frees the verdict, and returns the exit status. */
int output_present(const output *o, lmx_run *run, run_verdict *verdict);

/* A file that appears whole or not at all. With no path, standard output. */
typedef struct {
    FILE *stream;
    const char *path;
    lmx_text draft;
} output_file;

bool output_file_open(output_file *file, const char *path, lmx_error *error);
bool output_file_close(output_file *file, bool keep, lmx_error *error);

/* ---- The formats ---- */

typedef struct {
    FILE *out;
    const output *how;
    const lmx_run *run;
    const run_verdict *verdict;
    size_t first_event; /* a timeline goes on from here */
} rendering;

bool render_text(const rendering *r, lmx_error *error);
bool render_jsonl(const rendering *r, lmx_error *error);
bool render_html(const rendering *r, lmx_error *error);
bool render_svg(const rendering *r, lmx_error *error);
bool render_shiviz(const rendering *r, lmx_error *error);
bool render_perfetto(const rendering *r, lmx_error *error);
bool render_mermaid(const rendering *r, lmx_error *error);

/* If not, the error says how to select a part. */
bool output_fits(const rendering *r, size_t most_events, lmx_error *error);

/* Takes out of the events what an exercise sheet must not give away. */
void hide_answers(lmx_run *run, unsigned hidden);

#endif
