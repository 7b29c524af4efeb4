/* A killed rank cannot trace its own end, but the survivors trace that they have heard of it. */
#ifndef LMX_TRACE_DEATHS_H
#define LMX_TRACE_DEATHS_H

#include "trace/run.h"

/* For the ranks' own traces, before they are merged. Ends each dead rank's part in a lock with a
 * crash, which happens before every `death` that tells of it. Sets its flag in `has_died`. */
void run_add_crashes(lmx_run *run, bool *has_died);

#endif
