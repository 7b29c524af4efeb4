/* Chooses a format from the command line, and writes a run in it. */
#ifndef LMX_FORMATS_OUTPUT_H
#define LMX_FORMATS_OUTPUT_H

#include "cli/options.h"
#include "formats/format.h"

/* --color and --width; and the rest of what a timeline can be told. */
extern const option look_options[], rendering_options[];

bool output_choose_verdict(output *o, const options *given, lmx_error *error); /* as text */
bool output_choose(output *o, const options *given, lmx_error *error);
/* Only the path, the colours and the width, for a command that writes no run there. */
bool output_choose_look(output *o, const options *given, lmx_error *error);
/* Fails if the file's ending promises another kind of file. */
bool output_suits_scenario(const char *path, lmx_error *error);

/* Writes the run, frees the verdict, and returns the exit status. */
int output_present(const output *o, lmx_run *run, run_verdict *verdict);

#endif
