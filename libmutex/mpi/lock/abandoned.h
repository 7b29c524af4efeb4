/* Notices when nobody is left who could signal a condition.
 *
 * A thread that has slept for a while asks the mutex's ranks, one after another, whether they are
 * blocked too. It keeps asking the same rank until the answer is yes. If two whole rounds, some
 * time apart, find every rank in the very same wait, then all were blocked at once, and none can
 * wake another.
 */
#ifndef LMX_ABANDONED_H
#define LMX_ABANDONED_H

#include "mpi/lock/lock.h"

/* The conditions' message types from this one on are for this file. */
enum { LMX_FIRST_PROBE_TYPE = 1 };

/* Starts as zeros. */
typedef struct {
    bool asking, stale; /* an answer is awaited; it belongs to an earlier sleep */
    bool hurry;         /* the last rank asked is blocked, so the next is asked at once */
    int next;
    uint64_t sum,
        last_sum; /* of the serials of the ranks' waits, in this round and the one before */
    lmx_nanoseconds due, unchanged_since;
} lmx_probe;

/* For the start of a sleep, and then for each turn of it. */
void lmx_probe_begin(lmx_probe *probe);
bool lmx_probe_is_hopeless(lmx_probe *probe, lmx_lock *lock, lmx_nanoseconds waited);

void lmx_probe_receive(lmx_probe *probe, lmx_lock *lock, const lmx_packet *packet);

#endif
