/* A table as LaTeX. */
#ifndef LMX_FORMATS_LATEX_TABLE_H
#define LMX_FORMATS_LATEX_TABLE_H

#include "report/table.h"

/* `environment` is "tabular" or "longtable". */
void table_write_latex(const table *t, FILE *out, const char *environment);

#endif
