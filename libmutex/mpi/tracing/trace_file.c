#include "mpi/tracing/trace_file.h"

#include "mpi/transport/clock.h"
#include "mpi/transport/job.h"
#include "mpi/transport/program.h"
#include "mpi/transport/recorder.h"
#include "trace/folder.h"

#include <errno.h>
#include <unistd.h>

static struct {
    bool tried, live;
    int file;            /* -1 if there is none */
    lmx_trace_sink sink; /* of `lmx record`, in place of a file */
    const char *folder;
    lmx_nanoseconds start;
    lmx_journal journal;
    lmx_log log;
    lmx_text lines;
    lmx_arena memory;
} trace = {.file = -1};

uint64_t lmx_traced_changes;

/* There is no room to say so, but half a line at the end tells it from a job that was killed. */
static void mark_as_cut(bool ends_with_line)
{
    off_t size = trace.live ? 0 : lseek(trace.file, 0, SEEK_CUR);
    if (ends_with_line && size > 2 && ftruncate(trace.file, size - 2) != 0)
        lmx_warn("cannot mark the trace as cut (%s)", strerror(errno));
    trace.file = -1;
}

static void write_lines(void)
{
    if (trace.sink && trace.lines.count)
        trace.sink(trace.lines.at, trace.lines.count);
    for (size_t done = 0; trace.file >= 0 && done < trace.lines.count;) {
        ssize_t written = write(trace.file, trace.lines.at + done, trace.lines.count - done);
        done += written > 0 ? (size_t)written : 0;
        if (written < 0 && errno != EINTR) {
            lmx_warn("cannot write the trace in %s (%s); it ends here, and locking goes on",
                     trace.folder, strerror(errno));
            mark_as_cut(!done || trace.lines.at[done - 1] == '\n');
        }
    }
    lmx_text_clear(&trace.lines);
}

/* The same text on all ranks, which as far as the launcher tells is another for each job. */
static void name_job(lmx_error *name)
{
    const char *job = lmx_environment("PMIX_NAMESPACE"), *slurm = lmx_environment("SLURM_JOB_ID");
    lmx_error_set(name, "%d ranks %.100s %.32s", lmx_world_size(), job ? job : "",
                  slurm ? slurm : "");
}

static void open_file(const char *folder)
{
    int rank = lmx_world_rank();
    lmx_error error, job;
    name_job(&job);
    trace.live = strcmp(folder, "-") == 0;
    trace.folder = lmx_arena_string(&trace.memory, folder);
    trace.file = trace.live ? STDERR_FILENO
                            : lmx_trace_folder_open(folder, rank, ".jsonl", job.text, &error);
    if (trace.file < 0)
        lmx_warn("cannot trace into %s (%s); locking goes on without", folder, error.text);
}

static bool is_tracing(void)
{
    return trace.sink || trace.file >= 0;
}

static void start(void)
{
    lmx_tell_recorder(LMX_GET_SINK, &trace.sink);
    if (!trace.sink && lmx_environment("LMX_TRACE"))
        open_file(lmx_environment("LMX_TRACE"));
    if (!is_tracing())
        return;
    int rank = lmx_world_rank(), size = lmx_world_size();
    const char **names = lmx_arena_allocate(&trace.memory, (size_t)size, sizeof *names);
    for (int other = 0; other < size; other++)
        names[other] = lmx_usual_name(&trace.memory, other);
    trace.journal = (lmx_journal){&trace.log, names, 0, lmx_first_id(rank)};
    trace.start = lmx_now();
    if (!trace.live) {
        lmx_text_printf(&trace.lines,
                        "{\"event\":\"begin\",\"version\":%d,\"mode\":\"trace\",\"rank\":%d,"
                        "\"size\":%d",
                        LMX_TRACE_VERSION, rank, size);
        lmx_write_string(&trace.lines, "program", lmx_program_name());
        lmx_text_add(&trace.lines, "}\n");
    }
    write_lines();
}

lmx_journal *lmx_trace_journal(void)
{
    if (!trace.tried)
        start();
    trace.tried = true;
    if (!is_tracing())
        return NULL;
    trace.journal.time = (double)(lmx_now() - trace.start) / LMX_SECOND;
    return &trace.journal;
}

void lmx_trace_declare(const lmx_lock_info *lock)
{
    if (trace.live)
        return;
    lmx_text_add(&trace.lines, "{\"event\":\"lock\",\"lock\":");
    lmx_write_lock(&trace.lines, lock);
    lmx_text_add(&trace.lines, "}\n");
    write_lines();
}

static void add_live_line(const lmx_event *event, const char *label)
{
    lmx_text line = {0};
    lmx_text_printf(&line, "P%d clock %llu %s%s%s", event->rank, (unsigned long long)event->clock,
                    label, *label ? " " : "", lmx_event_names[event->kind]);
    if (event->type)
        lmx_text_printf(&line, " %s %s P%d", event->type,
                        event->kind == LMX_EVENT_SEND ? "to" : "from", event->peer);
    if (event->text)
        lmx_text_printf(&line, ": %s", event->text);
    lmx_text_add_printable(&trace.lines, line.at);
    lmx_text_add(&trace.lines, "\n");
    lmx_text_free(&line);
}

void lmx_trace_flush(const char *label)
{
    for (size_t i = 0; i < trace.log.events.count; i++) {
        if (trace.live)
            add_live_line(&trace.log.events.at[i], label);
        else
            lmx_write_event(&trace.lines, &trace.log.events.at[i]);
    }
    write_lines();
    lmx_log_clear(&trace.log);
}

void lmx_trace_end(void)
{
    if (!trace.live)
        lmx_text_add(&trace.lines, "{\"event\":\"end\"}\n");
    write_lines();
    trace.file = -1;
    trace.sink = NULL;
    lmx_log_free(&trace.log);
    lmx_text_free(&trace.lines);
    lmx_arena_free(&trace.memory);
}
