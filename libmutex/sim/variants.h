/* Schedules for exercise sheets about a lock. */
#ifndef LMX_VARIANTS_H
#define LMX_VARIANTS_H

#include "sim/scenario.h"

/* What scenario_end_plainly does, for the reader of a sheet. */
#define PLAIN_END_RULE                                                                             \
    "After the last step, messages arrive in the order in which they were sent. A holder leaves "  \
    "once no message is on its way."

/* Keeps the run up to its last request, and lets it go on by that rule. */
bool scenario_end_plainly(scenario *s, lmx_error *error);

/* Replaces the steps by random ones, in which so many processes all ask before anybody leaves. */
bool scenario_draw(scenario *s, int requests, uint64_t seed, lmx_error *error);

#endif
