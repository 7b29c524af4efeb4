/* This rank's file of calls. Call these between call_begin and call_end. */
#ifndef LMX_RECORD_LOG_H
#define LMX_RECORD_LOG_H

#include "base/error.h"
#include "mpi/transport/clock.h"
#include "trace/calls.h"

/* NULL until MPI has started. Before that, records are kept in memory. */
extern calls_header *log_header;

lmx_nanoseconds log_now(void);

bool log_open(const char *folder, int rank, int size, uint64_t job, lmx_error *error);
/* Does nothing once the file is full. */
void log_append(calls_record record, const void *data, size_t bytes);
/* Gives back the room that was not needed. */
void log_close(void);

#endif
