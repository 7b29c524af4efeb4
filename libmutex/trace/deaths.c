#include "trace/deaths.h"

#include "base/random.h"

/* What a dead rank had in one lock. */
typedef struct {
    int64_t lock, units;
    int rank;
    bool took_part; /* or else it died before the lock was made */
} loss;

static int by_rank_and_lock(const void *a, const void *b)
{
    const loss *first = a, *second = b;
    return first->rank != second->rank
               ? first->rank - second->rank
               : (first->lock > second->lock) - (first->lock < second->lock);
}

static loss *find(loss *sorted, size_t count, int64_t lock, int rank)
{
    return bsearch(&(loss){lock, .rank = rank}, sorted, count, sizeof(loss), by_rank_and_lock);
}

static const lmx_sync *link_to(lmx_run *run, loss lost, bool gives)
{
    lmx_sync *sync = lmx_arena_allocate(&run->log.strings, 1, sizeof *sync + sizeof(uint64_t));
    *sync = (lmx_sync){!gives, gives};
    sync->keys[0] =
        (lmx_scramble(lmx_scramble((uint64_t)lost.lock) + ~(uint64_t)lost.rank) >> 12) + 1;
    return sync;
}

void run_add_crashes(lmx_run *run, bool *has_died)
{
    LMX_ARRAY(loss) losses = {0};
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_DEATH)
            LMX_PUSH(losses, (loss){event->lock, .rank = event->peer});
    }
    if (!losses.count)
        return;
    qsort(losses.at, losses.count, sizeof(loss), by_rank_and_lock);
    size_t count = 1;
    for (size_t i = 1; i < losses.count; i++)
        if (by_rank_and_lock(&losses.at[i], &losses.at[count - 1]))
            losses.at[count++] = losses.at[i];

    lmx_event *last = lmx_allocate((size_t)run->size, sizeof *last);
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        loss *lost = find(losses.at, count, event->lock, event->rank);
        if (lost) {
            lost->units += lmx_units_taken(event);
            lost->took_part = true;
        }
        if (event->rank != LMX_NOBODY)
            last[event->rank] = *event;
    }
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_event *event = &run->log.events.at[i];
        const loss *lost = event->kind == LMX_EVENT_DEATH
                               ? find(losses.at, count, event->lock, event->peer)
                               : NULL;
        if (lost && lost->took_part)
            event->sync = link_to(run, *lost, false);
    }
    for (const loss *lost = losses.at; lost < losses.at + count; lost++) {
        has_died[lost->rank] = true;
        if (!lost->took_part)
            continue;
        lmx_event *crash = lmx_log_add(&run->log, LMX_EVENT_CRASH, lost->rank,
                                       last[lost->rank].clock, last[lost->rank].time);
        crash->lock = lost->lock;
        crash->units = lost->units > 0 && lost->units <= LMX_MOST_UNITS ? (int)lost->units : 0;
        crash->sync = link_to(run, *lost, true);
    }
    free(last);
    free(losses.at);
}
