#include "trace/run.h"

#include "core/heap.h"
#include "core/random.h"

const char *const run_mode_names[] = {"sim", "paced", "free", "trace", NULL};

static int by_id(const void *id, const void *lock)
{
    int64_t a = *(const int64_t *)id, b = ((const lmx_lock_info *)lock)->id;
    return (a > b) - (a < b);
}

lmx_lock_info *run_lock(const lmx_run *run, int64_t id)
{
    if (!run->locks.count)
        return NULL;
    return bsearch(&id, run->locks.at, run->locks.count, sizeof *run->locks.at, by_id);
}

int run_type_index(const lmx_lock_info *lock, const char *type)
{
    for (int i = 0; type && i < lock->type_count; i++)
        if (strcmp(lock->types[i].name, type) == 0)
            return i;
    return -1;
}

/* The slot of this message in a hash table of sends; it holds RUN_NO_EVENT if there is none. */
static int *send_slot(int *table, size_t slots, const lmx_event *events, uint64_t id)
{
    size_t slot = (size_t)(lmx_scramble(id) % slots);
    while (table[slot] != RUN_NO_EVENT && events[table[slot]].id != id)
        slot = (slot + 1) % slots;
    return &table[slot];
}

static int *no_events(size_t count)
{
    return memset(lmx_allocate(count, sizeof(int)), 0xff, count * sizeof(int));
}

void run_link(lmx_run *run)
{
    const lmx_event *events = run->log.events.at;
    size_t count = run->log.events.count, slots = 2 * count + 1;
    int *table = no_events(slots);
    free(run->send_of);
    run->send_of = no_events(count);
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == LMX_EVENT_SEND && events[i].id)
            *send_slot(table, slots, events, events[i].id) = (int)i;
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == LMX_EVENT_SEND || !events[i].id)
            continue;
        int send = *send_slot(table, slots, events, events[i].id);
        if (send != RUN_NO_EVENT && events[send].lock == events[i].lock &&
            (events[i].relayed ||
             (events[send].peer == events[i].rank && events[send].rank == events[i].peer)))
            run->send_of[i] = send;
    }
    free(table);
}

typedef struct {
    const lmx_run *run;
    int *next;    /* for each event, the next at its rank */
    int *waiting; /* for each send, the event that waits for it */
    bool *placed;
    lmx_heap ready;
} merger;

/* Offers a rank's next step. Lamport clocks choose among those that are ready. */
static void offer(merger *m, int index)
{
    if (index == RUN_NO_EVENT)
        return;
    const lmx_event *event = &m->run->log.events.at[index];
    int send = m->run->send_of[index];
    if (send != RUN_NO_EVENT && !m->placed[send])
        m->waiting[send] = index;
    else if (send != RUN_NO_EVENT || !lmx_is_arrival(event))
        lmx_heap_push(&m->ready, (lmx_due){(int64_t)event->clock, (uint64_t)event->rank, index});
}

size_t run_merge(lmx_run *run)
{
    run_link(run);
    lmx_event *events = run->log.events.at;
    size_t count = run->log.events.count, placed = 0;
    merger m = {run, no_events(count), no_events(count), lmx_allocate(count, sizeof(bool)), {0}};
    int *first = no_events((size_t)run->size);
    for (int i = (int)count - 1; i >= 0; i--) {
        if (events[i].rank != LMX_NOBODY) {
            m.next[i] = first[events[i].rank];
            first[events[i].rank] = i;
        }
    }
    for (int rank = 0; rank < run->size; rank++)
        offer(&m, first[rank]);

    lmx_event *merged = lmx_allocate(count, sizeof *merged);
    while (m.ready.count) {
        int index = (int)lmx_heap_pop(&m.ready).what;
        do {
            merged[placed++] = events[index];
            m.placed[index] = true;
            offer(&m, m.waiting[index]);
            index = m.next[index];
        } while (index != RUN_NO_EVENT && !lmx_opens_step(&events[index]));
        offer(&m, index);
    }
    free(events);
    run->log.events.at = merged;
    run->log.events.count = placed;
    run->log.events.room = count;
    free(first);
    free(m.next);
    free(m.waiting);
    free(m.placed);
    free(m.ready.at);
    run_link(run);
    return count - placed;
}

void run_write_begin(const lmx_run *run, lmx_text *out)
{
    lmx_text_printf(out, "{\"event\":\"begin\",\"version\":%d", LMX_TRACE_VERSION);
    lmx_write_string(out, "title", run->title);
    lmx_write_string(out, "mode", run_mode_names[run->mode]);
    lmx_text_add(out, run->interrupted ? ",\"interrupted\":true" : "");
    lmx_text_add(out, ",\"processes\":[");
    for (int rank = 0; rank < run->size; rank++) {
        lmx_text_add(out, rank ? "," : "");
        lmx_text_add_json(out, run->names[rank]);
    }
    lmx_text_add(out, "],\"locks\":[");
    for (size_t i = 0; i < run->locks.count; i++) {
        lmx_text_add(out, i ? "," : "");
        lmx_write_lock(out, &run->locks.at[i]);
    }
    lmx_text_add(out, "]}\n");
}

void run_free(lmx_run *run)
{
    free(run->locks.at);
    free(run->send_of);
    lmx_log_free(&run->log);
    *run = (lmx_run){0};
}
