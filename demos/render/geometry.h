/* Where each event of a linked run stands in space and time. The caller frees each table. */
#ifndef LMX_GEOMETRY_H
#define LMX_GEOMETRY_H

#include "trace/run.h"

/* For each event, its column in a space-time diagram. Columns never go back, and steps share one
 * unless they are at one process, or one causes the other. */
int *run_columns(const lmx_run *run);

/* For each event, run->size counts of steps: its vector clock. NULL if that is too much. */
uint32_t *run_vector_clocks(const lmx_run *run, bool count_inits, lmx_error *error);
/* Gives each step its `vector`. */
bool run_add_vectors(lmx_run *run, lmx_error *error);

#endif
