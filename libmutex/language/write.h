/* Writes scenario text: the set-up of a parsed scenario, and lines for steps. */
#ifndef LMX_SCRIPT_H
#define LMX_SCRIPT_H

#include "sim/scenario.h"

/* All but the title. */
void scenario_write_setup(lmx_text *out, const scenario *s);

/* One line, with no newline. It handles every step but an expectation. */
void scenario_write_step(lmx_text *out, const scenario *s, const scenario_step *step);

/* The set-up, a blank line, and the steps. */
void scenario_write(lmx_text *out, const scenario *s);

#endif
