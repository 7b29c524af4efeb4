/* What libmutex tells the recorder, if the program uses it. */
#include "mpi/transport/recorder.h"
#include "recorder/mpi/comms.h"

#include <stdarg.h>

static void take_trace(const char *lines, size_t bytes)
{
    if (!call_begin())
        return;
    call_record_traffic((tape_row){TAPE_LOCKS}, lines, bytes);
    call_end();
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    if (level != LMX_RECORDER_LEVEL || !writer_header || !call_begin())
        return MPI_SUCCESS;
    va_list arguments;
    va_start(arguments, level);
    int hint = va_arg(arguments, int);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    comm_info *info = hint == LMX_IGNORE_COMM ? comm_find(*(MPI_Comm *)argument) : NULL;
    if (info)
        info->ignored = true;
    if (hint == LMX_IGNORE_THREAD)
        self.ignored = true;
    if (hint == LMX_GET_SINK)
        *(lmx_trace_sink *)argument = take_trace;
    call_end();
    return MPI_SUCCESS;
}
