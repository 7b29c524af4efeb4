/* One rank's journal, in memory. */
#ifndef LMX_RECORDING_JOURNAL_H
#define LMX_RECORDING_JOURNAL_H

#include "base/error.h"
#include "trace/journal_format.h"

#include <stdio.h>

typedef struct {
    journal_header *header; /* the start of the block; NULL if the rank has no file */
    const journal_row *first, *end;
    uint32_t threads;
    size_t events; /* that its rows will give, roughly */
    bool cut;
} journal;

/* Checks every row, so that its users need not. Free file->header whatever this returns. */
bool journal_read(journal *file, FILE *in, lmx_error *error);
/* The same, of a block from malloc. */
bool journal_take(journal *file, void *block, size_t bytes, lmx_error *error);
/* Leaves out the rows after about so many events. */
void journal_cut(journal *file, size_t events);

static inline const journal_row *row_next(const journal_row *row)
{
    return (const journal_row *)((const char *)row + journal_row_size(row->bytes));
}

static inline const char *row_data(const journal_row *row)
{
    return (const char *)(row + 1);
}

#define EACH_ROW(row, file)                                                                        \
    for (const journal_row *row = (file)->first; row != (file)->end; /* NOLINT */                  \
         row = row_next(row))                                        /* NOLINT */

#endif
