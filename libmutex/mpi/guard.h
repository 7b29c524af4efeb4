/* What travels with a mutex: the program's guarded data, and the queue of its condition variables.
 *
 * Each exit happens before the next entry. So if every message names the latest version and its
 * writer, whoever enters knows whether its copy is stale, and where to fetch.
 */
#ifndef LMX_GUARD_H
#define LMX_GUARD_H

#include "core/memory.h"
#include "mpi/team.h"

enum { LMX_MOST_GUARDED_BYTES = 1 << 30 };

typedef struct {
    uint64_t number;
    int64_t writer;
} lmx_version;

/* A thread that waits on a condition. */
typedef struct {
    uint32_t cond, ticket;
    int32_t rank;
    int32_t helpless; /* only another rank can end its wait */
} lmx_sleeper;

/* Starts as zeros, and then costs nothing. */
typedef struct {
    lmx_version latest; /* that this rank has heard of */
    bool fetching, sleepers_changed;

    /* This rank's copy. The data has a version of its own, so that it moves only when it changes.
     */
    uint64_t version, data_version;
    LMX_ARRAY(lmx_sleeper) sleepers;
    void *snapshot, *buffer; /* the second is the program's */
    size_t bytes;
} lmx_guard;

/* Collective. */
bool lmx_guard_attach(lmx_call *call, lmx_lock *lock, void *buffer, size_t bytes);
void lmx_guard_free(lmx_guard *guard);

static inline bool lmx_guard_is_current(const lmx_guard *guard)
{
    return guard->version >= guard->latest.number;
}

void lmx_guard_fetch(lmx_lock *lock);
void lmx_guard_on_fetch(lmx_lock *lock, int from, const void *payload);
void lmx_guard_on_copy(lmx_lock *lock, const void *payload);
/* Before an exit by the program. */
void lmx_guard_commit(lmx_lock *lock);

#endif
