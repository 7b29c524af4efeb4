/* Holds a verified run against what its scenario expects. */
#ifndef LMX_EXPECTATIONS_H
#define LMX_EXPECTATIONS_H

#include "sim/scenario.h"

/* `expected_at` is the world's. For a free run it is NULL, and all that depends on the order of
 * messages is skipped. */
void check_expectations(const scenario *s, const lmx_run *run, const size_t *expected_at,
                        run_verdict *verdict);

#endif
