/* Giving the core away, where that helps. */
#ifndef LMX_YIELD_H
#define LMX_YIELD_H

#include "mpi/transport/clock.h"

/* Calls sched_yield, unless a recent yield gave the core to a busy thread of this same process and
 * not to another rank. Needs no mutex. */
void lmx_yield_to_other_ranks(void);

#endif
