/* The public calls of the lock on ranges. Each range that a thread holds or wants has a lane, which
 * is a lock like any other. */
#include "mpi/lock/create.h"
#include "mpi/objects/common.h"

#include <inttypes.h>

static const lmx_handle_kind ranges_kind = {"ranges", LMX_RANGES_HANDLE, lmx_lock_free,
                                            lmx_lock_let_go};

int lmx_ranges_create(MPI_Comm comm, const char *spec, lmx_ranges **ranges)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    return lmx_create_call(&call, comm, spec, ranges, &ranges_kind, LMX_RANGES, LMX_UNSET);
}

int lmx_ranges_free(lmx_ranges **ranges)
{
    return lmx_free_handle(__func__, ranges, &ranges_kind);
}

static bool is_a_range(lmx_call *call, uint64_t first, uint64_t count, lmx_range *range)
{
    *range = (lmx_range){first, first + count - 1};
    return (count && range->last >= first) ||
           lmx_call_fail(call, LMX_ERR_ARGUMENT,
                         "the range of %" PRIu64 " keys from %" PRIu64 " %s", count, first,
                         count ? "wraps round; keys end at 2^64 - 1"
                               : "is empty; a single key is a range of 1");
}

/* NULL if the call has failed. */
static lmx_lock *find_free_lane(lmx_call *call, lmx_lock *lanes, lmx_request wanted,
                                bool *holds_others)
{
    lmx_lock_set *set = lmx_lock_set_of(lanes);
    lmx_lock *vacant = NULL;
    int in_use = lmx_lanes_in_use(lanes);
    for (lmx_lock *lane = lanes; lane < lanes + in_use; lane++) {
        vacant = vacant || lane->queue ? vacant : lane;
        if (!lane->queue || !lmx_lock_is_mine(lane))
            continue;
        lmx_range held = lane->queue->grant.request.range;
        *holds_others = true;
        if (lmx_conflict(LMX_RANGES, lane->queue->grant.request, wanted)) {
            lmx_call_fail(call, LMX_ERR_HELD,
                          "this thread already holds the keys %" PRIu64 " to %" PRIu64
                          " of %s, and would wait for itself; release them first",
                          held.first, held.last, LMX_LABEL(lanes));
            return NULL;
        }
    }
    if (!vacant && in_use == LMX_LANES)
        lmx_call_fail(call, LMX_ERR_MEMORY,
                      "a rank holds or wants at most %d ranges of %s at a time; use wider ones",
                      LMX_LANES, LMX_LABEL(lanes));
    return vacant || call->code ? vacant : &lanes[++set->last_lane];
}

/* ---- Going ahead ----
 * A request ahead of this thread's may be waiting, directly or through others, for a range that the
 * thread holds. Then neither could ever go on. So while any request waits for one of its ranges,
 * the thread now and then makes an urgent try in a second lane. Its own request keeps its place.
 */

#define SHORTEST_PAUSE LMX_MILLISECOND
#define LONGEST_PAUSE (128 * LMX_MILLISECOND)

typedef struct {
    lmx_detour detour; /* first, so that either can be found from the other */
    lmx_nanoseconds deadline, due, pause;
} overtaking;

static bool is_in_the_way(lmx_lock *lanes, lmx_lock *waiting)
{
    LMX_ARRAY(lmx_request) held = {0};
    for (lmx_lock *lane = lanes + lmx_lanes_in_use(lanes); lane-- > lanes;)
        if (lmx_lock_is_mine(lane))
            LMX_PUSH(held, lane->queue->grant.request);
    bool is_awaited = LMX_DO(is_awaited, LMX_BACKEND(waiting), &waiting->base, held.at, held.count);
    free(held.at);
    return is_awaited;
}

static bool overtake(lmx_call *call, lmx_lock *waiting, lmx_detour *detour)
{
    overtaking *self = (overtaking *)detour;
    lmx_lock *lanes = waiting - waiting->base.place;
    lmx_nanoseconds now = lmx_now();
    self->due = self->due ? self->due : now + self->pause;
    if (now < self->due)
        return false;
    self->due = 0;
    self->pause *= self->pause < LONGEST_PAUSE ? 2 : 1;
    if (!is_in_the_way(lanes, waiting))
        return false;
    lmx_request urgent = waiting->queue->grant.request;
    urgent.trying = urgent.urgent = true;
    lmx_call attempt = {call->name, .must_finish = true};
    lmx_lock *spare = find_free_lane(&attempt, lanes, urgent, &(bool){false});
    if (spare)
        lmx_lock_acquire(&attempt, spare, urgent, self->deadline);
    if (attempt.code == LMX_BUSY)
        return false;
    call->code = attempt.code;
    return true;
}

/* ---- Taking and releasing ---- */

static int acquire(const char *name, lmx_ranges *ranges, uint64_t first, uint64_t count,
                   lmx_request wanted, const double *seconds)
{
    wanted.range = (lmx_range){first, first + count - 1};
    if (count && wanted.range.last >= first && (!seconds || *seconds >= 0) &&
        lmx_fast_acquire(ranges, &ranges_kind, &wanted))
        return LMX_OK;
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lanes = lmx_call_lock(&call, ranges, &ranges_kind), *lane = NULL;
    lmx_nanoseconds deadline = LMX_NEVER;
    bool holds_others = false;
    if (lanes && is_a_range(&call, first, count, &wanted.range) &&
        (!seconds || lmx_call_deadline(&call, *seconds, &deadline)))
        lane = find_free_lane(&call, lanes, wanted, &holds_others);
    overtaking ahead = {{overtake}, deadline, .pause = SHORTEST_PAUSE};
    if (lane)
        lmx_lock_acquire_unheard(&call, lane, wanted, deadline,
                                 holds_others && !wanted.trying ? &ahead.detour : NULL);
    return lmx_end_call_on(&call, lanes);
}

static const lmx_request to_write = {1, LMX_WRITE}, to_read = {1, LMX_READ};

int lmx_ranges_lock(lmx_ranges *ranges, uint64_t first, uint64_t count)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, to_write, NULL);
}

int lmx_ranges_rdlock(lmx_ranges *ranges, uint64_t first, uint64_t count)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, to_read, NULL);
}

int lmx_ranges_timedlock(lmx_ranges *ranges, uint64_t first, uint64_t count, double seconds)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, to_write, &seconds);
}

int lmx_ranges_timedrdlock(lmx_ranges *ranges, uint64_t first, uint64_t count, double seconds)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, to_read, &seconds);
}

int lmx_ranges_trylock(lmx_ranges *ranges, uint64_t first, uint64_t count)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, (lmx_request){1, LMX_WRITE, .trying = true},
                   NULL);
}

int lmx_ranges_tryrdlock(lmx_ranges *ranges, uint64_t first, uint64_t count)
{
    LMX_NOTE_CALLER();
    return acquire(__func__, ranges, first, count, (lmx_request){1, LMX_READ, .trying = true},
                   NULL);
}

static lmx_lock *find_own_lane(lmx_call *call, lmx_lock *lanes, lmx_range range)
{
    for (lmx_lock *lane = lanes + lmx_lanes_in_use(lanes); lane-- > lanes;)
        if (lmx_lock_is_mine(lane) && lane->queue->grant.request.range.first == range.first &&
            lane->queue->grant.request.range.last == range.last)
            return lane;
    lmx_call_fail(call, LMX_ERR_NOT_HELD,
                  "this thread has not locked the keys %" PRIu64 " to %" PRIu64
                  " of %s; unlock just the range that was locked",
                  range.first, range.last, LMX_LABEL(lanes));
    return NULL;
}

int lmx_ranges_unlock(lmx_ranges *ranges, uint64_t first, uint64_t count)
{
    lmx_range range = {first, first + count - 1};
    if (count && lmx_fast_release(ranges, &ranges_kind, 1, range))
        return LMX_OK;
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lanes = lmx_call_lock(&call, ranges, &ranges_kind), *lane = NULL;
    if (lanes && is_a_range(&call, first, count, &range) &&
        (lane = find_own_lane(&call, lanes, range))) {
        lmx_lock_release(lane, lane->queue, 1, (lmx_group){0});
        lmx_call_comm_works(&call, lmx_lock_comm(lane));
    }
    return lmx_end_call_on(&call, lanes);
}

double lmx_ranges_stat(const lmx_ranges *ranges, lmx_stat which)
{
    return lmx_lock_stat(__func__, ranges, &ranges_kind, which);
}
