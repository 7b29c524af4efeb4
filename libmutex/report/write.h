/* A settled report as a table, as CSV or as JSON. docs/report.md describes the columns. */
#ifndef LMX_REPORT_WRITE_H
#define LMX_REPORT_WRITE_H

#include "report/figures.h"
#include "report/table.h"

/* The table for people to read, of at most so many locks. */
void lmx_report_tabulate(const lmx_report *report, size_t most, table *t);
/* The ending of `path` chooses the format. */
void lmx_report_write(const lmx_report *report, const char *path, FILE *out);

#endif
