#include "mpi/tracing.h"

#include "core/recorder.h"
#include "mpi/trace_folder.h"
#include "trace/write.h"

#include <errno.h>
#include <unistd.h>

static struct {
    bool tried, live;
    int file; /* -1 when not tracing */
    int rank;
    const char *folder;
    lmx_nanoseconds start;
    lmx_journal journal;
    lmx_log log;
    lmx_text lines;
    lmx_arena memory;
} trace = {.file = -1};

static void write_lines(void)
{
    for (size_t done = 0; trace.file >= 0 && done < trace.lines.count;) {
        ssize_t written = write(trace.file, trace.lines.at + done, trace.lines.count - done);
        done += written > 0 ? (size_t)written : 0;
        if (written < 0 && errno != EINTR) {
            lmx_warn("cannot write the trace in %s (%s); it ends here, and locking goes on",
                     trace.folder, strerror(errno));
            trace.file = -1;
        }
    }
    lmx_text_clear(&trace.lines);
}

static void start(const char *folder)
{
    int size;
    lmx_error error;
    MPI_Comm_rank(MPI_COMM_WORLD, &trace.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    trace.live = strcmp(folder, "-") == 0;
    trace.folder = lmx_arena_string(&trace.memory, folder);
    trace.file = trace.live ? STDERR_FILENO : lmx_trace_folder_open(folder, trace.rank, &error);
    if (trace.file < 0) {
        lmx_warn("cannot trace into %s (%s); locking goes on without", folder, error.text);
        return;
    }
    const char **names = lmx_arena_allocate(&trace.memory, (size_t)size, sizeof *names);
    for (int rank = 0; rank < size; rank++)
        names[rank] = lmx_usual_name(&trace.memory, rank);
    trace.journal = (lmx_journal){&trace.log, names, 0, lmx_first_id(trace.rank)};
    trace.start = lmx_now();
    if (!trace.live)
        lmx_text_printf(&trace.lines,
                        "{\"event\":\"begin\",\"version\":%d,\"mode\":\"trace\",\"rank\":%d,"
                        "\"size\":%d}\n",
                        LMX_TRACE_VERSION, trace.rank, size);
    write_lines();
    lmx_watch_finalize();
}

bool lmx_tracing(void)
{
    if (!trace.tried && lmx_environment("LMX_TRACE"))
        start(lmx_environment("LMX_TRACE"));
    trace.tried = true;
    return trace.file >= 0;
}

static int *world_ranks(const lmx_team *team)
{
    MPI_Group own, world;
    int *ranks = lmx_allocate((size_t)team->size, sizeof(int));
    MPI_Comm_group(team->comm, &own);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int rank = 0; rank < team->size; rank++)
        MPI_Group_translate_ranks(own, 1, &rank, world, &ranks[rank]);
    MPI_Group_free(&own);
    MPI_Group_free(&world);
    return ranks;
}

void lmx_trace_lock(lmx_lock *lock)
{
    if (!lmx_tracing())
        return;
    int *members = world_ranks(lock->team);
    if (lmx_find(members, lock->team->size, MPI_UNDEFINED) >= 0) {
        lmx_warn("%s reaches beyond MPI_COMM_WORLD, so it is not traced", lock->label);
        free(members);
        return;
    }
    lock->node.recorder = lmx_allocate(1, sizeof(lmx_recorder));
    *lock->node.recorder = (lmx_recorder){&trace.journal, lock->id, members};
    if (trace.live)
        return;
    lmx_lock_info info = lmx_lock_info_of(&lock->node, &lock->spec, members, &trace.log.strings);
    info.id = lock->id;
    lmx_text_add(&trace.lines, "{\"event\":\"lock\",\"lock\":");
    lmx_write_lock(&trace.lines, &info);
    lmx_text_add(&trace.lines, "}\n");
    write_lines();
}

void lmx_trace_forget(lmx_lock *lock)
{
    lmx_recorder *recorder = lock->node.recorder;
    if (!recorder)
        return;
    free((void *)recorder->members);
    lmx_recorder_free(recorder);
    free(recorder);
}

static void add_live_line(const lmx_event *event, const char *label)
{
    lmx_text_printf(&trace.lines, "P%d clock %llu %s%s%s", event->rank,
                    (unsigned long long)event->clock, label, *label ? " " : "",
                    lmx_event_names[event->kind]);
    if (event->type)
        lmx_text_printf(&trace.lines, " %s %s P%d", event->type,
                        event->kind == LMX_EVENT_SEND ? "to" : "from", event->peer);
    lmx_text_printf(&trace.lines, "%s%s\n", event->text ? ": " : "",
                    event->text ? event->text : "");
}

void lmx_trace_flush(const lmx_lock *lock)
{
    for (size_t i = 0; i < trace.log.events.count; i++) {
        if (trace.live)
            add_live_line(&trace.log.events.at[i], lock ? lock->label : "");
        else
            lmx_write_event(&trace.lines, &trace.log.events.at[i]);
    }
    write_lines();
    lmx_log_clear(&trace.log);
}

static void read_clock(void)
{
    trace.journal.time = (double)(lmx_now() - trace.start) / LMX_SECOND;
}

/* After a lap in which nobody used it, a token's steps go unrecorded. It carries the id of its last
 * recorded send along, and its next recorded receive bridges the gap. */
static bool skip_idle_step(lmx_lock *lock, const lmx_input *input)
{
    bool wandering = lock->pauses >= (uint32_t)lock->team->size;
    if (input->id && wandering && lock->node.self.phase == LMX_IDLE) {
        lock->skipped = *input;
        return true;
    }
    return input->kind == LMX_EVENT_TIMER &&
           (lock->skipped.id || (wandering && lock->team->size == 1));
}

void lmx_trace_step(lmx_lock *lock, lmx_input input)
{
    lmx_input *skipped = &lock->skipped;
    input.unrecorded = trace.file < 0 || skip_idle_step(lock, &input);
    read_clock();
    if (!input.unrecorded && skipped->id) {
        lmx_record_arrival(&lock->node, LMX_EVENT_RECEIVE, &skipped->message, skipped->id);
        trace.log.events.at[trace.log.events.count - 1].relayed = true;
        skipped->id = 0;
    }
    lmx_node_step(&lock->node, &input);
    if (input.kind == LMX_EVENT_TIMER)
        skipped->id = 0;
    lmx_trace_flush(lock);
}

lmx_event *lmx_trace_event(lmx_lock *lock, lmx_event_kind kind)
{
    read_clock();
    return lock ? lmx_record(&lock->node, kind)
                : lmx_log_add(&trace.log, kind, trace.rank, lmx_process_clock, trace.journal.time);
}

void lmx_trace_note(lmx_lock *lock, const char *what, const char *object)
{
    if (lock && !lock->node.recorder)
        return;
    lmx_text text = {0};
    lmx_text_printf(&text, "%s%s", what, object);
    while (text.count && text.at[text.count - 1] == '\n')
        text.at[--text.count] = '\0';
    lmx_trace_event(lock, LMX_EVENT_NOTE)->text = text.at;
    lmx_trace_flush(lock);
    lmx_text_free(&text);
}

void lmx_trace_end(void)
{
    if (!trace.live)
        lmx_text_add(&trace.lines, "{\"event\":\"end\"}\n");
    write_lines();
    trace.file = -1;
    lmx_log_free(&trace.log);
    lmx_text_free(&trace.lines);
    lmx_arena_free(&trace.memory);
}
