/* The threads that sleep on the conditions of a mutex.
 *
 * Their queue is a parcel of the mutex, and changes only under it, so no wake-up is lost. Whoever
 * takes a thread off the queue sends a message to its rank. If the queue is in memory that all
 * ranks share, the sleeper watches it instead.
 */
#ifndef LMX_SLEEPERS_H
#define LMX_SLEEPERS_H

#include "mpi/lock/abandoned.h"

typedef struct {
    lmx_lock *lock; /* NULL once the mutex has been freed */
    uintptr_t handle;
    uint32_t number;
    size_t place; /* among those of its mutex */
    int waiting;  /* threads of this rank */
    char label[sizeof(lmx_label) + 32];
} lmx_condition;

/* An entry of the queue. */
typedef struct {
    uint32_t condition, ticket;
    int32_t rank;
} lmx_sleeper;

typedef struct lmx_sleepers {
    LMX_ARRAY(lmx_condition *) conditions;
    uint32_t created, tickets;
    LMX_ARRAY(uint32_t) asleep; /* the tickets of this rank's threads that await a signal */
    lmx_probe probe;
} lmx_sleepers;

/* NULL if it has never had a condition. */
static inline lmx_sleepers *lmx_sleepers_of(const lmx_lock *lock)
{
    return lock->extras ? lock->extras->sleepers : NULL;
}

/* How many the queue has room for. */
size_t lmx_most_sleepers(const lmx_lock *lock);

/* For the holder of the mutex. The first is false if the queue is full. The second is false if the
 * thread is no longer in the queue, which means that it has been signalled. */
bool lmx_sleepers_join(const lmx_condition *condition, lmx_sleeper *own);
bool lmx_sleepers_leave(lmx_lock *lock, lmx_sleeper own);
void lmx_sleepers_wake(const lmx_condition *condition, size_t most);

/* For this rank's own sleepers, with or without the mutex. `version_seen` starts as 0. */
bool lmx_sleeper_is_asleep(const lmx_lock *lock, lmx_sleeper own, uint64_t *version_seen);
void lmx_sleeper_get_up(lmx_lock *lock, lmx_sleeper own);

void lmx_sleepers_receive(lmx_lock *lock, const lmx_packet *packet);
/* It may be NULL. */
void lmx_sleepers_free(lmx_sleepers *sleepers);

#endif
