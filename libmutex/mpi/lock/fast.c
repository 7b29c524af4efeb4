#include "mpi/lock/fast.h"

#include "mpi/lock/buffer.h"
#include "mpi/report/profile.h"
#include "mpi/transport/job.h"

static inline bool enter(lmx_lock *lock, lmx_thread *thread, const lmx_request *request)
{
    const lmx_lock_set *set = lmx_lock_set_of(lock);
    lmx_backend *backend = set->base.backend;
    /* The lock's shared state is seldom in this core's cache. It comes while the rest is done. */
    lmx_prefetch(backend->hot_states + (size_t)lock->base.place * backend->hot_size);
    lmx_buffer *buffer = lmx_buffer_of(lock);
    lmx_turn *turn = thread->spare_turns;
    if (lock->queue || request->units < 1 || request->units > set->largest_request ||
        request->group < 0 || (buffer && !lmx_buffer_is_intact(buffer)))
        return false;
    turn->grant.request = *request;
    turn->since = lmx_cycles();
    if (!backend->component->enter_fast(backend, &lock->base, &turn->grant))
        return false;
    if (buffer)
        lmx_buffer_show(buffer);
    thread->spare_turns = turn->next;
    thread->requests++;
    turn->next = NULL;
    turn->is_inside = true;
    lock->queue = turn;
    lock->base.claimed = request->units;
    lock->entries++;
    if (set->profile)
        turn->caller = lmx_take_caller(thread);
    lock->is_shared_by_threads |= set->creator != thread->id;
    return true;
}

static inline bool leave(lmx_lock *lock, lmx_thread *thread, int units, lmx_range range)
{
    lmx_backend *backend = LMX_BACKEND(lock);
    lmx_prefetch(backend->hot_states + (size_t)lock->base.place * backend->hot_size);
    lmx_buffer *buffer = lmx_buffer_of(lock);
    lmx_turn *turn = lock->queue;
    if (!turn || turn->thread != thread->id || turn->grant.request.units != units ||
        turn->grant.request.range.first != range.first ||
        turn->grant.request.range.last != range.last)
        return false;
    if (buffer && turn->grant.request.mode != LMX_READ)
        lmx_buffer_save(buffer, false);
    else if (buffer && !lmx_buffer_is_intact(buffer))
        return false;
    backend->component->leave_fast(backend, &lock->base, &turn->grant);
    int64_t hold = lmx_cycles() - turn->since;
    lock->time_holding += hold;
    lmx_profile_hold(lmx_lock_set_of(lock)->profile, hold, turn->caller);
    lock->base.claimed = 0;
    lock->queue = NULL;
    turn->is_asked = turn->was_cancelled = false;
    turn->next = thread->spare_turns;
    thread->spare_turns = turn;
    thread->requests--;
    return true;
}

/* A thread has a spare turn once it has been through the usual path, which checks it. */
bool lmx_fast_acquire(const void *handle, const lmx_handle_kind *kind, const lmx_request *request)
{
    lmx_thread *thread = &lmx_this_thread;
    lmx_handle_entry *entry =
        thread->spare_turns && !lmx_is_forked ? lmx_gate_enter((uintptr_t)handle, kind) : NULL;
    if (!entry)
        return false;
    bool is_inside = enter(entry->object, thread, request);
    lmx_gate_leave(entry, (uintptr_t)handle);
    thread->returns_error &= !is_inside;
    return is_inside;
}

bool lmx_fast_release(const void *handle, const lmx_handle_kind *kind, int units, lmx_range range)
{
    lmx_thread *thread = &lmx_this_thread;
    lmx_handle_entry *entry = !lmx_is_forked ? lmx_gate_enter((uintptr_t)handle, kind) : NULL;
    if (!entry)
        return false;
    bool has_left = leave(entry->object, thread, units, range);
    lmx_gate_leave(entry, (uintptr_t)handle);
    thread->returns_error &= !has_left;
    return has_left;
}

void lmx_lock_open_gate(lmx_lock *lock)
{
    if (!lock || !lmx_lock_set_of(lock)->counts_cycles)
        return;
    lmx_gate_shut(lock->handle); /* another call may have opened it while this one waited */
    if (!lock->users && !lock->is_closing && lmx_lanes_in_use(lock) == 1 &&
        (!lock->queue || (lock->queue->is_inside && !lock->queue->next)))
        lmx_gate_open(lock->handle);
}

/* ---- Cycles ---- */

static struct {
    lmx_nanoseconds time;
    int64_t cycles;
} start;

void lmx_start_counting_cycles(void)
{
    if (start.time)
        return;
    start.time = lmx_now();
    start.cycles = lmx_cycles();
    lmx_raise_clock(1);
}

/* The rate is measured over all the time since the start, which is longer than any that it serves
 * to convert. */
double lmx_lock_seconds(const lmx_lock *lock, int64_t time)
{
    double nanoseconds = (double)time;
    if (lmx_lock_set_of(lock)->counts_cycles && time)
        nanoseconds *= (double)(lmx_now() - start.time) / (double)(lmx_cycles() - start.cycles);
    return nanoseconds / LMX_SECOND;
}
