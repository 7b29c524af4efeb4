/* Finds the scenario that a command line asks for: a file, a shipped name, or a workload. */
#ifndef LMX_SOURCE_H
#define LMX_SOURCE_H

#include "cli/options.h"
#include "sim/scenario.h"

/* --algorithm, --processes and --load */
extern const option setup_options[];

/* Leaves `text` empty if no scenario is named. */
bool source_read(const options *o, lmx_text *text, lmx_error *error);
/* Call scenario_free whatever this returns. */
bool source_parse(const options *o, const lmx_text *text, scenario *s, lmx_error *error);

/* Both, for commands that choose the steps themselves: it generates no workload. */
bool source_setup(const options *o, scenario *s, lmx_error *error);

#endif
