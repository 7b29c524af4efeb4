/* A table of text, whose first row is its heading. */
#ifndef LMX_FORMATS_TABLE_H
#define LMX_FORMATS_TABLE_H

#include "base/text.h"

#include <stdio.h>

/* Starts as zeros. */
typedef struct {
    size_t columns; /* known once the first row has ended */
    LMX_ARRAY(const char *) cells;
    lmx_arena memory;
} table;

void table_add(table *t, const char *format, ...) LMX_PRINTF(2, 3);
void table_end_row(table *t);
void table_free(table *t);

void table_write_text(const table *t, FILE *out);
/* Writes the cells so that a spreadsheet mistakes none for a formula, and none in the first column
 * for a number. */
void table_write_csv(const table *t, FILE *out);
/* `environment` is "tabular" or "longtable". */
void table_write_latex(const table *t, FILE *out, const char *environment);

#endif
