/* The functions that the recorder's wrappers call, as they are in an explored run. Only one thread
 * runs at a time, so they need no mutex, and they write to memory in place of a file. */
#include "recorder/process/next.h"

#include "explore/mpi/session.h"
#include "explore/system/cancel.h"
#include "explore/world/wakes.h"
#include "recorder/process/pauses.h"
#include "recorder/process/tasks.h"

/* Computing takes no virtual time. But a thread that computes this long, between a message and a
 * printed line, counts as having paused. */
#define WORK (5 * LMX_MILLISECOND)

tape_header *writer_header;

static _Thread_local bool is_in_mpi;
static _Thread_local lmx_nanoseconds computed_at_release;

static lmx_nanoseconds time_computed(void)
{
    struct timespec time;
    NEXT(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * LMX_SECOND + time.tv_nsec;
}

lmx_nanoseconds writer_now(void)
{
    return EXPLORE_EPOCH + world->now;
}

void writer_append(tape_row row, const void *data, size_t bytes)
{
    if (!world_record(me->rank, row, data, bytes))
        world_end_with(
            TAPE_LIMIT,
            "P%d has printed and sent more than the %d MiB that a run may; --time stops it sooner",
            me->rank, EXPLORE_TAPE_BYTES >> 20);
    if (row.kind == TAPE_TEXT && memchr(data, '\n', bytes))
        schedule_note_event(2, true);
    if (row.kind == TAPE_LOCKS) { /* a step in shared memory may end another rank's wait */
        world->last_event = world->now;
        wake_for_event(me->rank, 0);
    }
    computed_at_release = row.kind == TAPE_SEND || row.kind == TAPE_JOIN ? -1
                          : row.kind == TAPE_PAUSE || row.kind == TAPE_RECEIVE
                              ? 0
                              : computed_at_release;
    if (plan->stops && !outcome->stopped_thread && me->rank == plan->stop_rank &&
        plan->stop_time >= 0 && row.kind == TAPE_TEXT && world->now >= plan->stop_time)
        world_await_debugger();
}

static void begin(point_kind kind, const char *call)
{
    self.inside = true;
    schedule_point(kind, call);
    self.began = self.now = writer_now();
    is_in_mpi = kind == AT_MPI;
}

bool call_begin(void)
{
    if (!is_scheduled())
        return false;
    if (computed_at_release > 0 && time_computed() - computed_at_release > WORK) {
        outcome->has_timed_work = true;
        schedule_note_pause(world->now);
    }
    begin(AT_PRINT, "a print");
    return true;
}

bool mpi_call_begin(void)
{
    if (!is_scheduled())
        return false;
    session_require_running();
    begin(AT_MPI, "the start of an MPI call");
    return true;
}

void call_end(void)
{
    self.blocked = false;
    if (is_in_mpi)
        schedule_point(AT_MPI, "the end of an MPI call");
    if (computed_at_release < 0)
        computed_at_release = time_computed();
    self.inside = false;
}

void call_breathe(void)
{
    cancellable_wait((waiting){"MPI", .woken_by = BY_MPI});
    self.now = writer_now();
}

void call_step_out(bool alone) {}

void call_step_in(void)
{
    self.now = writer_now();
    is_in_mpi = true;
}

/* These do nothing here: the scheduler has its own delays, and knows of every pause. */
void call_shake(void) {}
void pause_may_begin(void) {}
void pause_note_poll(void) {}

lmx_nanoseconds call_longest_delay(void)
{
    return 0;
}

bool tasks_are_several(void)
{
    return world->ranks[me->rank].live_threads > 1;
}
