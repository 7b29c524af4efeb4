/* From the events of each rank to one causal order. */
#ifndef LMX_MERGE_H
#define LMX_MERGE_H

#include "trace/run.h"

/* Keeps each step together. Leaves out what depends on a send or signal that is missing, and
 * returns how many events that was. Then links. */
size_t run_merge(lmx_run *run);

/* The first event of a linked run that stands before one of its causes, or NO_EVENT. */
int run_first_out_of_order(const lmx_run *run);

#endif
