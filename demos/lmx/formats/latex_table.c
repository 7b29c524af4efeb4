#include "formats/latex_table.h"

#include "figures/picture.h"

void table_write_latex(const table *t, FILE *out, const char *environment)
{
    fprintf(out, "\\begin{%s}{", environment);
    for (size_t column = 0; column < t->columns; column++)
        fputc(lmx_table_has_figures(t, column) ? 'r' : 'l', out);
    fputs("}\n\\hline\n", out);
    for (size_t i = 0; t->columns && i < t->cells.count; i++) {
        const char *cell = t->cells.at[i];
        if (*cell && !cell[strspn(cell, "_")])
            fprintf(out, "\\rule{%.1fem}{0.4pt}", 0.5 * (double)strlen(cell));
        else
            latex_put(out, cell);
        fputs((i + 1) % t->columns  ? " & "
              : i + 1 == t->columns ? " \\\\\n\\hline\n"
                                    : " \\\\\n",
              out);
    }
    fprintf(out, "\\hline\n\\end{%s}\n", environment);
}
