/* A table of text, whose first row is its heading. */
#ifndef LMX_REPORT_TABLE_H
#define LMX_REPORT_TABLE_H

#include "base/text.h"

#include <stdio.h>

/* Starts as zeros. */
typedef struct {
    size_t columns; /* known once the first row has ended */
    LMX_ARRAY(const char *) cells;
    lmx_arena memory;
} table;

void lmx_table_add(table *t, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_table_end_row(table *t);
void lmx_table_free(table *t);

/* Whether it has only numbers below its heading. */
bool lmx_table_has_figures(const table *t, size_t column);

void lmx_table_write_text(const table *t, FILE *out);
/* Writes the cells so that a spreadsheet mistakes none for a formula, and none in the first column
 * for a number. */
void lmx_table_write_csv(const table *t, FILE *out);

#endif
