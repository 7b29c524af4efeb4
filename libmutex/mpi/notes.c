/* The public calls that put a program's own doings on the timeline. */
#include "mpi/tracing.h"

void lmx_note(const char *format, ...)
{
    lmx_engine_enter();
    if (format && lmx_mpi_is_running() && lmx_tracing()) {
        lmx_text text = {0};
        va_list arguments;
        va_start(arguments, format);
        lmx_text_vprintf(&text, format, arguments);
        va_end(arguments);
        lmx_trace_note(NULL, text.at, "");
        lmx_text_free(&text);
    }
    lmx_engine_leave();
}

uint64_t lmx_clock(void)
{
    lmx_engine_enter();
    uint64_t clock = lmx_process_clock;
    lmx_engine_leave();
    return clock;
}

void lmx_clock_merge(uint64_t seen)
{
    lmx_engine_enter();
    lmx_process_clock = (seen > lmx_process_clock ? seen : lmx_process_clock) + 1;
    lmx_engine_leave();
}
