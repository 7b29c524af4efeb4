/* What a scenario still has in store for a run that has been played only in part. */
#ifndef LMX_OUTLOOK_H
#define LMX_OUTLOOK_H

#include "sim/world.h"

typedef LMX_ARRAY(scenario_step) step_list;

/* First what waits for its chance, as untimed steps: inputs that were put off, and faults that lie
 * in wait for a message. Then the timed lines, in the order of their ticks. The caller frees it. */
step_list world_outlook(const world *w);

#endif
