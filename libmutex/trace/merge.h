/* From the events of each rank to one causal order. */
#ifndef LMX_MERGE_H
#define LMX_MERGE_H

#include "trace/run.h"

/* What chooses among the steps that could come next. */
typedef enum { MERGE_BY_CLOCK, MERGE_BY_TIME } merge_order;

/* Puts the events of all ranks into one order, in which every cause comes before its effects and
 * the events of a step stay together. Then it builds the run's graph. An event that depends on a
 * missing send or signal is left out, and the result is how many were. */
size_t run_merge(lmx_run *run, merge_order order);

/* The first event of a linked run that stands before one of its causes, or NO_EVENT. */
int run_first_out_of_order(const lmx_run *run);

#endif
