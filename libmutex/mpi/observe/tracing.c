/* Records each step of a lock, and the program's notes. */
#include "mpi/observe/tracing.h"

#include "mpi/lock/algorithm_backend.h"
#include "mpi/lock/finalize.h"
#include "mpi/lock/observer.h"
#include "mpi/observe/cohort_tracing.h"
#include "mpi/observe/recovery_tracing.h"
#include "mpi/observe/trace_file.h"
#include "mpi/transport/job.h"

typedef struct {
    lmx_narrator narrator; /* first, so that either can be found from the other */
    int *world_ranks;      /* by rank of the communicator; after a restart, `members` has fewer */
} lock_trace;

static void traced_step(lmx_algorithm_backend *self, const lmx_input *input)
{
    lmx_lock *lock = (lmx_lock *)self->backend.port;
    lock_trace *trace = lock->trace;
    lmx_journal *journal = lmx_trace_journal();
    bool restarts = input->kind == LMX_EVENT_INIT && self->ranks;
    for (int member = 0; restarts && member < self->node.self.size; member++)
        ((int *)trace->narrator.members)[member] = trace->world_ranks[self->ranks[member]];
    /* A rank that is killed must not have sent what its trace does not show. */
    lmx_channel_cork(lock->port.comm->channel, lock->spec.survive);
    self->node.narrator = journal ? &trace->narrator : NULL;
    lmx_node_step(&self->node, input);
    if (journal && (restarts || self->unseated))
        lmx_trace_as_recovery(self, journal->log);
    else
        lmx_traced_changes += self->node.self.held != self->backend.held;
    lmx_trace_flush(lock->label);
    lmx_channel_cork(lock->port.comm->channel, false);
}

/* A program with only sessions has no MPI_Finalize. */
static void end_at_exit(void)
{
    lmx_engine_enter();
    if (!lmx_is_forked && !lmx_next_lock(NULL))
        lmx_trace_end();
    lmx_engine_leave();
}

static lmx_journal *start_tracing(void)
{
    static bool will_end;
    lmx_journal *journal = lmx_trace_journal();
    if (journal && !will_end && !lmx_world_is_up())
        atexit(end_at_exit);
    if (journal && !will_end)
        lmx_hook_finalize();
    will_end |= journal != NULL;
    return journal;
}

static void created(lmx_lock *lock)
{
    lmx_algorithm_backend *backend = lmx_as_algorithm_backend(lock->backend);
    lmx_journal *journal = start_tracing();
    if (!journal)
        return;
    int *members = lmx_world_ranks(lock->port.comm->duplicate);
    if (lmx_find(members, lock->port.comm->size, MPI_UNDEFINED) >= 0) {
        lmx_warn("%s reaches beyond MPI_COMM_WORLD, so it is not traced", lock->label);
        free(members);
        return;
    }
    lock_trace *trace = lock->trace = lmx_allocate(1, sizeof *trace);
    trace->narrator = (lmx_narrator){journal, lock->id, members};
    trace->world_ranks = lmx_world_ranks(lock->port.comm->duplicate);
    if (backend) {
        backend->node.narrator = &trace->narrator;
        backend->step = traced_step;
    }
    lmx_lock_info info =
        backend ? lmx_lock_info_of(&backend->node, &lock->spec, members, &journal->log->strings)
                : lmx_trace_cohort(lmx_as_cohort_backend(lock->backend), members,
                                   &journal->log->strings);
    info.id = lock->id;
    lmx_trace_declare(&info);
}

static void freed(lmx_lock *lock)
{
    lock_trace *trace = lock->trace;
    if (!trace)
        return;
    free((void *)trace->narrator.members);
    free(trace->world_ranks);
    lmx_narrator_free(&trace->narrator);
    free(trace);
}

lmx_event *lmx_trace_event(lmx_lock *lock, lmx_event_kind kind)
{
    lmx_journal *journal = lmx_trace_journal();
    if (!journal)
        return NULL;
    lmx_event *event =
        lmx_log_add(journal->log, kind, lmx_world_rank(), lmx_engine.clock, journal->time);
    event->lock = lock ? lock->id : LMX_NO_LOCK;
    return event;
}

static void note(lmx_lock *lock, const char *format, va_list arguments) LMX_PRINTF(2, 0);

static void note(lmx_lock *lock, const char *format, va_list arguments)
{
    if (lock ? !lock->trace : !(lmx_engine.comms || lmx_world_is_up()) || !start_tracing())
        return;
    lmx_text text = {0};
    lmx_text_vprintf(&text, format, arguments);
    while (text.count && text.at[text.count - 1] == '\n')
        text.at[--text.count] = '\0';
    lmx_event *event = lmx_trace_event(lock, LMX_EVENT_NOTE);
    if (event)
        event->text = text.at;
    lmx_trace_flush(lock ? lock->label : "");
    lmx_text_free(&text);
}

static void recovers(lmx_lock *lock, lmx_recovery_step step, int number)
{
    const lock_trace *trace = lock->trace;
    lmx_journal *journal = trace ? lmx_trace_journal() : NULL;
    if (journal)
        lmx_trace_recovery(lock, journal, step,
                           step == LMX_HEARS_OF_DEATH ? trace->world_ranks[number] : number);
}

__attribute__((constructor(101))) static void hook_in(void)
{
    static lmx_observer observer = {.created = created,
                                    .freed = freed,
                                    .note = note,
                                    .recovers = recovers,
                                    .finalize = lmx_trace_end};
    lmx_observe_locks(&observer);
}
