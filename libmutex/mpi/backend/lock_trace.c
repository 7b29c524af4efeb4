#include "mpi/backend/lock_trace.h"

#include "base/random.h"
#include "core/registry.h"
#include "mpi/engine/engine.h"
#include "mpi/transport/job.h"

void lmx_lock_trace_open(lmx_instance *lock)
{
    lmx_set *set = lmx_set_of(lock);
    const lmx_comm *comm = lmx_comm_of(lock);
    lmx_journal *journal = lmx_trace_journal();
    if (!journal)
        return;
    int *members = lmx_world_ranks(comm->duplicate);
    if (lmx_find(members, comm->size, MPI_UNDEFINED) >= 0) {
        lmx_warn("%s reaches beyond MPI_COMM_WORLD, so it is not traced", lmx_label_of(lock).text);
        free(members);
        return;
    }
    if (!set->traces)
        set->traces = lmx_allocate((size_t)set->count, sizeof(lmx_lock_trace *));
    lmx_lock_trace *trace = set->traces[lock->place] = lmx_allocate(1, sizeof *trace);
    *trace =
        (lmx_lock_trace){{journal, lmx_id_of(lock), members}, lmx_world_ranks(comm->duplicate)};
}

void lmx_lock_trace_close(lmx_instance *lock)
{
    lmx_lock_trace *trace = lmx_set_of(lock)->traces ? lmx_set_of(lock)->traces[lock->place] : NULL;
    if (!trace)
        return;
    lmx_set_of(lock)->traces[lock->place] = NULL;
    free((void *)trace->narrator.members);
    free(trace->world_ranks);
    lmx_narrator_free(&trace->narrator);
    free(trace);
}

lmx_event *lmx_trace_event(const lmx_instance *lock, lmx_event_kind kind)
{
    lmx_journal *journal = lmx_trace_of(lock) ? lmx_trace_journal() : NULL;
    if (!journal)
        return NULL;
    lmx_event *event =
        lmx_log_add(journal->log, kind, lmx_world_rank(), lmx_engine.clock, journal->time);
    event->lock = lmx_id_of(lock);
    return event;
}

void lmx_lock_trace_flush(const lmx_instance *lock)
{
    lmx_trace_flush(lmx_label_of(lock).text);
}

void lmx_trace_note(const lmx_instance *lock, const char *format, ...)
{
    lmx_event *event = lmx_trace_event(lock, LMX_EVENT_NOTE);
    if (!event)
        return;
    lmx_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    lmx_text_vprintf(&text, format, arguments);
    va_end(arguments);
    event->text = text.at;
    lmx_lock_trace_flush(lock);
    lmx_text_free(&text);
}

static uint64_t key_of(const lmx_instance *lock, uint64_t chain, uint64_t number)
{
    enum { BEYOND_JSON = 12 }; /* the bits that a JSON number would lose */
    uint64_t base = lmx_scramble(lmx_scramble((uint64_t)lmx_id_of(lock)) + chain);
    return (lmx_scramble(base + number) >> BEYOND_JSON) + 1;
}

static lmx_sync *new_sync(const lmx_instance *lock, lmx_event *event, size_t keys)
{
    lmx_arena *memory = &lmx_trace_of(lock)->narrator.journal->log->strings;
    lmx_sync *sync = lmx_arena_allocate(memory, 1, sizeof *sync + keys * sizeof(uint64_t));
    *sync = (lmx_sync){0};
    event->sync = sync;
    return sync;
}

void lmx_trace_order(const lmx_instance *lock, lmx_event *event, uint64_t chain, uint64_t taken,
                     uint64_t given)
{
    lmx_sync *sync = new_sync(lock, event, 2);
    if (taken)
        sync->keys[sync->takes++] = key_of(lock, chain, taken);
    if (given)
        sync->keys[sync->takes + sync->gives++] = key_of(lock, chain, given);
}

void lmx_trace_chains(const lmx_instance *lock, lmx_event *event, int count,
                      const uint64_t (*chain_and_before)[2])
{
    lmx_sync *sync = new_sync(lock, event, 2 * (size_t)count);
    for (int i = 0; i < count; i++)
        if (chain_and_before[i][1])
            sync->keys[sync->takes++] =
                key_of(lock, chain_and_before[i][0], chain_and_before[i][1]);
    for (int i = 0; i < count; i++)
        sync->keys[sync->takes + sync->gives++] =
            key_of(lock, chain_and_before[i][0], chain_and_before[i][1] + 1);
}

lmx_lock_info lmx_lock_info_without_messages(const lmx_instance *lock)
{
    const lmx_set *set = lmx_set_of(lock);
    const lmx_lock_trace *trace = lmx_trace_of(lock);
    lmx_lock_info info = {.algorithm = set->way->name,
                          .family = lmx_families[lmx_family_of(lock)].name,
                          .summary = set->way->summary,
                          .capacity = lmx_spec_capacity(&set->spec),
                          .cost = {0, -1},
                          .members = {lmx_comm_of(lock)->size, trace->world_ranks},
                          .first = trace->world_ranks[0]};
    return info;
}

void lmx_lock_trace_declare(const lmx_instance *lock, lmx_lock_info info)
{
    lmx_label name = lmx_name_of(lock);
    info.id = lmx_id_of(lock);
    info.name = name.text;
    info.array = lmx_set_of(lock)->created_with > 1 ? lmx_set_of(lock)->created_with : 0;
    info.index = lmx_index_of(lock);
    lmx_trace_declare(&info);
}

void lmx_lock_trace_declare_types(const lmx_instance *lock)
{
    lmx_lock_info info = lmx_lock_info_without_messages(lock);
    const lmx_algorithm *algorithm = lmx_set_of(lock)->spec.algorithm;
    info.type_count = lmx_message_type_count(algorithm);
    info.types = algorithm->messages;
    lmx_lock_trace_declare(lock, info);
}
