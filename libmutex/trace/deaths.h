/* A killed rank cannot trace its own end, but the survivors trace that they have heard of it. */
#ifndef LMX_TRACE_DEATHS_H
#define LMX_TRACE_DEATHS_H

#include "trace/run.h"

/* Call this before the ranks' traces are merged. For each dead rank, it adds a crash to each of its
 * locks, which happens before every `death` event that tells of it. It also sets has_died[rank]. */
void run_add_crashes(lmx_run *run, bool *has_died);

#endif
