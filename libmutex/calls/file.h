/* One rank's file of calls, in memory. */
#ifndef LMX_CALLS_FILE_H
#define LMX_CALLS_FILE_H

#include "base/error.h"
#include "trace/calls.h"

#include <stdio.h>

typedef struct {
    calls_header *header; /* the start of the block; NULL if the rank has no file */
    const calls_record *first, *end;
    uint32_t threads;
    size_t events; /* that its records will give, roughly */
    bool cut;
} calls_file;

/* Checks every record, so that its users need not. Free file->header whatever this returns. */
bool calls_file_read(calls_file *file, FILE *in, lmx_error *error);
/* The same, of a block from malloc. */
bool calls_file_take(calls_file *file, void *block, size_t bytes, lmx_error *error);
/* Leaves out the records after about so many events. */
void calls_file_cut(calls_file *file, size_t events);

static inline const calls_record *calls_next(const calls_record *record)
{
    return (const calls_record *)((const char *)record + calls_record_size(record->bytes));
}

static inline const char *calls_data(const calls_record *record)
{
    return (const char *)(record + 1);
}

#define EACH_CALL(record, file)                                                                    \
    for (const calls_record *record = (file)->first; record != (file)->end; /* NOLINT */           \
         record = calls_next(record))                                       /* NOLINT */

#endif
