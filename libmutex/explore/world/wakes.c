#include "explore/world/wakes.h"

#include "base/random.h"
#include "explore/world/delays.h"

static void make_due(thread *t, lmx_nanoseconds when)
{
    t->due = when < t->due ? when : t->due;
}

void wake_thread(thread *t)
{
    t->was_signalled = true;
    t->object = NULL;
    t->earliest = world->now;
    if (!t->is_held_up)
        make_due(t, world->now);
}

void wake_rank(int rank, unsigned causes)
{
    EACH_THREAD(t)
    if (t->rank == rank && t->woken_by & causes && t != world->running)
        make_due(t, t->earliest > world->now ? t->earliest : world->now);
}

int wake_waiters(const void *object, int most)
{
    int waiting = 0, woken = 0;
    EACH_THREAD(t)
    waiting += t->rank == me->rank && t->object == object;
    EACH_THREAD(t)
    {
        if (t->rank != me->rank || t->object != object)
            continue;
        if (most - woken >= waiting || choice_below(waiting) < most - woken) {
            wake_thread(t);
            woken++;
        }
        waiting--;
    }
    return woken;
}

void wake_for_event(int rank, uint64_t what)
{
    outcome->schedule = lmx_stir(outcome->schedule, what * EXPLORE_MOST_RANKS + (uint64_t)rank);
    EACH_THREAD(t)
    {
        if (t->is_exhausted)
            make_due(t, world->now);
        t->is_exhausted = false;
        t->quiet_calls = 0;
        if (t->rank != rank)
            continue;
        t->streak = t->calls_awake = t->credit = t->clock_reads = 0;
        t->has_slept = false;
    }
    wake_rank(rank, BY_CHANGE);
}
