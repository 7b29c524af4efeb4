/* The delays of a run, in words. */
#ifndef LMX_EXPLORING_NEEDS_H
#define LMX_EXPLORING_NEEDS_H

#include "cli/stored_run.h"
#include "explore/world/plan.h"

/* Adds a sentence such as "This needs P0's REQUEST to reach P2 after P1's ACK." */
void needs_tell(lmx_text *out, const stored_run *s, const explore_outcome *outcome);

/* From a time of the run's events to one of its plan. */
int64_t needs_virtual_time(double seconds);

#endif
