/* Giving the core away, where that helps. */
#ifndef LMX_YIELD_H
#define LMX_YIELD_H

#include "mpi/transport/clock.h"

/* sched_yield, unless that has been feeding a computing thread of this same process. Needs no
 * mutex. */
void lmx_yield_to_other_ranks(void);

#endif
