/* This rank's tape. Call these between call_begin and call_end. */
#ifndef LMX_RECORDER_WRITER_H
#define LMX_RECORDER_WRITER_H

#include "base/error.h"
#include "mpi/transport/clock.h"
#include "trace/tape_format.h"

/* NULL until MPI has started. Before that, rows are kept in memory. */
extern tape_header *writer_header;

lmx_nanoseconds writer_now(void);

bool writer_open(const char *folder, int rank, int size, uint64_t job, lmx_error *error);
/* Does nothing once the file is full. */
void writer_append(tape_row row, const void *data, size_t bytes);
/* Gives back the room that was not needed. */
void writer_close(void);

#endif
