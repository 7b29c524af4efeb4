/* The rider for survive=yes. It drives core/recovery.h, and stands between the lock and its message
 * algorithm, which never learns of a death: it is only started again, with fewer processes. */
#ifndef LMX_SURVIVAL_H
#define LMX_SURVIVAL_H

#include "mpi/lock/lock.h"

/* For an open lock that has yet to start. It takes a port, so every rank calls it at that point. */
void lmx_survival_add(lmx_lock *lock);

#endif
