/* What a format is given, and what it must have. */
#ifndef LMX_FORMATS_FORMAT_H
#define LMX_FORMATS_FORMAT_H

#include "render/selection.h"
#include "verify/verify.h"

#include <stdio.h>

enum { HIDE_CLOCKS = 1, HIDE_REASONS = 2, HIDE_STATE = 4, HIDE_SUMMARY = 8 };

/* What the command line asks for. */
typedef struct {
    const struct output_format *format;
    const char *path; /* NULL for standard output */
    unsigned hidden;
    bool by_rank, coloured, vector_clocks;
    int width;
    size_t most_events;
    size_t last_step;       /* or 0 */
    bool network, overlays; /* of a picture */
    const char *network_lock;
    selection selection;
    bool folds_setup;  /* into one line */
    bool verdict_only; /* of the text format: no timeline */
} output;

typedef struct {
    FILE *out;
    const output *how;
    const lmx_run *run;
    const run_verdict *verdict;
    size_t first_event; /* a timeline goes on from here */
} rendering;

typedef struct output_format {
    const char *name;
    const char *endings[3]; /* of the files that get this format; ended by NULL */
    bool (*render)(const rendering *r, lmx_error *error);
    bool selects; /* it leaves hidden events out */
    bool draws, has_slides;
} output_format;

/* If not, the error says how to select a part. */
static inline bool output_fits(const rendering *r, size_t most_events, lmx_error *error)
{
    return r->run->log.events.count <= most_events ||
           lmx_fail(error,
                    "lmx: this run has %zu events, and %s takes at most %zu; select a part with "
                    "--first N",
                    r->run->log.events.count, r->how->format->name, most_events);
}

#endif
