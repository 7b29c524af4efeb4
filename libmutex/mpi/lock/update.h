/* Keeping a lock's back end in step with its queue of threads. */
#ifndef LMX_UPDATE_H
#define LMX_UPDATE_H

#include "mpi/lock/lock.h"

/* For whoever has changed the queue, or has had the back end do anything. */
void lmx_lock_update(lmx_lock *lock);
/* Only sees how the back end stands, and makes no request yet. */
void lmx_lock_note_status(lmx_lock *lock);

#endif
