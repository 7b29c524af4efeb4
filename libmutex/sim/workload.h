/* A scenario with no faults, made from a seed. */
#ifndef LMX_WORKLOAD_H
#define LMX_WORKLOAD_H

#include "sim/scenario.h"

/* Call scenario_free whatever this returns. */
bool scenario_generate(scenario *s, scenario_overrides overrides, int size, int entries,
                       uint64_t seed, lmx_error *error);

#endif
