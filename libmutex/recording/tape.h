/* One rank's tape, in memory. */
#ifndef LMX_RECORDING_TAPE_H
#define LMX_RECORDING_TAPE_H

#include "base/error.h"
#include "trace/tape_format.h"

#include <stdio.h>

typedef struct {
    tape_header *header; /* the start of the block; NULL if the rank has no file */
    const tape_row *first, *end;
    uint32_t threads;
    size_t events; /* that its rows will give, roughly */
    bool cut;
} tape;

/* Checks every row, so that its users need not. Free file->header whatever this returns. */
bool tape_read(tape *file, FILE *in, lmx_error *error);
/* The same, for a file that is already in a block from malloc. The tape then owns the block. */
bool tape_take(tape *file, void *block, size_t bytes, lmx_error *error);
/* Leaves out the rows after about so many events. */
void tape_cut(tape *file, size_t events);

static inline const tape_row *row_next(const tape_row *row)
{
    return (const tape_row *)((const char *)row + tape_row_size(row->bytes));
}

static inline const char *row_data(const tape_row *row)
{
    return (const char *)(row + 1);
}

#define EACH_ROW(row, file)                                                                        \
    for (const tape_row *row = (file)->first; row != (file)->end; /* NOLINT */                     \
         row = row_next(row))                                     /* NOLINT */

#endif
