/* Holds a verified run against what its scenario expects. */
#ifndef LMX_EXPECTATIONS_H
#define LMX_EXPECTATIONS_H

#include "sim/scenario.h"

/* `expected_at` comes from the simulated world. It is NULL for a free run, in which MPI chose the
 * order of messages. The expectations that depend on that order are then skipped. */
void check_expectations(const scenario *s, const lmx_run *run, const size_t *expected_at,
                        run_verdict *verdict);

#endif
