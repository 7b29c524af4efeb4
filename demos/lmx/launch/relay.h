/* A run on ranks that lmx starts itself. The lmx that the user started stays in front: it alone
 * sees the real terminal, and can tell a failed launch from a failed run. */
#ifndef LMX_LAUNCH_RELAY_H
#define LMX_LAUNCH_RELAY_H

#include "base/text.h"
#include "trace/run.h"

/* Starts run->size ranks, hands them the scenario's text, and adds their events to `run`. */
bool relay_run(char **argv, const lmx_text *scenario_text, lmx_run *run, lmx_error *error);

/* Rank 0's side of that. */
bool relay_take_scenario(lmx_text *text, lmx_error *error);
void relay_report(const lmx_run *run);

#endif
