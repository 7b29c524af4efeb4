/* Finds the scenario that a command line asks for: a file, a shipped name, or a workload. */
#ifndef LMX_SOURCE_H
#define LMX_SOURCE_H

#include "cli/embedded.h"
#include "cli/options.h"
#include "sim/scenario.h"

/* --algorithm, --processes, --load and --ticks */
extern const option setup_options[];

/* A file, "-" for standard input, or else one of `shipped`, which may be NULL. It stops a little
 * past SCENARIO_MOST_BYTES. */
bool source_read_file(const char *path, const embedded_file *shipped, lmx_text *text,
                      lmx_error *error);
/* Leaves `text` empty if no scenario is named. */
bool source_read(const options *o, lmx_text *text, lmx_error *error);
/* Call scenario_free whatever this returns. */
bool source_parse(const options *o, const lmx_text *text, scenario *s, lmx_error *error);

/* Reads and parses, for commands that choose the steps themselves. It generates no workload. */
bool source_setup(const options *o, scenario *s, lmx_error *error);

#endif
