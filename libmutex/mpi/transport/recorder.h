/* What libmutex tells the recorder of `lmx record`, if that is in the process. MPI_Pcontrol is
 * MPI's way to reach a profiling tool, however either was linked. */
#ifndef LMX_TRANSPORT_RECORDER_H
#define LMX_TRANSPORT_RECORDER_H

#include <mpi.h>
#include <stdlib.h>

enum { LMX_RECORDER_LEVEL = 0x6c6d78 };

typedef void (*lmx_trace_sink)(const char *lines, size_t bytes);

typedef enum {
    LMX_IGNORE_COMM,   /* with an MPI_Comm *: its messages are the library's own */
    LMX_IGNORE_THREAD, /* the caller is no thread of the program's */
    LMX_GET_SINK,      /* with an lmx_trace_sink *, which the recorder sets */
} lmx_recorder_hint;

static inline void lmx_tell_recorder(lmx_recorder_hint hint, void *argument)
{
    if (getenv("LMX_RECORD"))
        MPI_Pcontrol(LMX_RECORDER_LEVEL, (int)hint, argument);
}

#endif
