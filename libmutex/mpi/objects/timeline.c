/* The public calls that put a program's own doings on the timeline. */
#include "mpi/call/call.h"
#include "mpi/lock/finalize.h"
#include "mpi/tracing/trace_file.h"
#include "mpi/transport/job.h"

/* Far above any real clock, and far below where one would wrap round to 0 and break an algorithm.
 */
#define LARGEST_MERGED ((uint64_t)1 << 62)

static void note(const char *format, va_list arguments) LMX_PRINTF(1, 0);

static void note(const char *format, va_list arguments)
{
    if (!(lmx_engine.comms || lmx_world_is_up()) || !lmx_start_tracing())
        return;
    lmx_journal *journal = lmx_trace_journal();
    lmx_text text = {0};
    lmx_text_vprintf(&text, format, arguments);
    while (text.count && text.at[text.count - 1] == '\n')
        text.at[--text.count] = '\0';
    lmx_event *event = lmx_log_add(journal->log, LMX_EVENT_NOTE, lmx_world_rank(), lmx_engine.clock,
                                   journal->time);
    event->lock = LMX_NO_LOCK;
    event->text = text.at;
    lmx_trace_flush("");
    lmx_text_free(&text);
}

void lmx_note(const char *format, ...)
{
    lmx_call call = lmx_call_begin(__func__);
    va_list arguments;
    va_start(arguments, format);
    call.code = LMX_OK; /* a forked child has no timeline, which is no error */
    if (format && !lmx_is_forked)
        note(format, arguments);
    va_end(arguments);
    lmx_call_end(&call);
}

uint64_t lmx_clock(void)
{
    lmx_engine_enter();
    uint64_t clock = lmx_engine.clock;
    lmx_engine_leave();
    return clock;
}

void lmx_clock_merge(uint64_t seen)
{
    lmx_call call = lmx_call_begin(__func__);
    if (seen > LARGEST_MERGED)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT,
                      "%lld is no clock; merge only what lmx_clock gave, which is from 0 to 2^62",
                      (long long)seen);
    else
        lmx_engine.clock = (seen > lmx_engine.clock ? seen : lmx_engine.clock) + 1;
    lmx_call_end(&call);
}
