/* Goes back to an earlier step of a run, so that it can go on in another way. */
#ifndef LMX_REWIND_H
#define LMX_REWIND_H

#include "sim/scenario.h"

/* Replaces the steps of a scenario by ones that lead to where its run was after so many steps, at
 * the same virtual time. If the last step kept causes a loss or a crash at once, that is kept too.
 * Timed inputs and faults that were still to come stay, and are skipped if they become impossible.
 * No line that is added at the end can change the steps that were kept. */
bool scenario_rewind(scenario *s, size_t steps, lmx_error *error);

#endif
