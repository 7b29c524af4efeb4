#include "mpi/observe/cohort_tracing.h"

#include "base/random.h"
#include "mpi/lock/lock.h"
#include "mpi/observe/trace_file.h"

static const char *reason_for(lmx_event_kind kind)
{
    return kind == LMX_EVENT_REQUEST   ? "it joins its node's queue"
           : kind == LMX_EVENT_EXIT    ? "it passes the turn on"
           : kind == LMX_EVENT_RECEIVE ? "it acts for its node"
           : kind == LMX_EVENT_NOTE    ? "its turn on the node has come"
                                       : NULL;
}

static const lmx_sync *chain(const lmx_cohort_backend *backend, lmx_cohort_event given,
                             lmx_arena *memory)
{
    const lmx_lock *lock = (const lmx_lock *)backend->backend.port;
    uint64_t page = lmx_hash(&lock->id, sizeof lock->id, (uint64_t)backend->nodes->own << 32);
    lmx_sync *sync = lmx_arena_allocate(memory, 1, sizeof *sync + 2 * sizeof(uint64_t));
    *sync = (lmx_sync){given.after > 0, given.number > 0};
    sync->keys[0] = (lmx_scramble(page + given.after) >> 12) + 1;
    sync->keys[sync->takes] = (lmx_scramble(page + given.number) >> 12) + 1;
    return sync;
}

static uint64_t record(lmx_cohort_backend *backend, lmx_cohort_event given)
{
    lmx_lock *lock = (lmx_lock *)backend->backend.port;
    const lmx_narrator *narrator = lock->trace;
    lmx_journal *journal = lmx_trace_journal();
    if (!journal)
        return 0;
    lmx_event *event = lmx_log_add(journal->log, given.kind, narrator->members[backend->rank],
                                   lmx_engine.clock, journal->time);
    event->lock = lock->id;
    event->text = reason_for(given.kind);
    event->units = given.kind == LMX_EVENT_REQUEST || given.kind == LMX_EVENT_ENTER ||
                   given.kind == LMX_EVENT_EXIT;
    event->sync = chain(backend, given, &journal->log->strings);
    if (given.kind == LMX_EVENT_SEND || given.kind == LMX_EVENT_RECEIVE) {
        event->peer = narrator->members[given.peer];
        event->type = backend->node.algorithm->messages[given.type].name;
        event->id = given.id = given.kind == LMX_EVENT_SEND ? ++journal->last_id : given.id;
    }
    lmx_traced_changes += event->units && given.kind != LMX_EVENT_REQUEST;
    lmx_trace_flush(lock->label);
    return given.id;
}

lmx_lock_info lmx_trace_cohort(lmx_cohort_backend *backend, const int *members, lmx_arena *memory)
{
    const lmx_lock *lock = (const lmx_lock *)backend->backend.port;
    lmx_lock_info of_nodes = lmx_lock_info_of(&backend->node, &lock->spec, NULL, memory);
    backend->observe = record;
    return (lmx_lock_info){
        .name = of_nodes.name,
        of_nodes.algorithm,
        of_nodes.family,
        "The ranks of a node take turns through shared memory, and only the nodes send messages.",
        .capacity = 1,
        .cost = {0, -1},
        .members = {lock->port.comm->size, members},
        .first = members[backend->nodes->leaders[of_nodes.first]],
        .type_count = of_nodes.type_count,
        .types = of_nodes.types};
}
