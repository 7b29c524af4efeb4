#include "report/table.h"

#include "report/width.h"

#include <ctype.h>

void lmx_table_add(table *t, const char *format, ...)
{
    lmx_text raw = {0}, cell = {0};
    va_list values;
    va_start(values, format);
    lmx_text_vprintf(&raw, format, values);
    va_end(values);
    lmx_text_add_printable(&cell, lmx_text_string(&raw));
    LMX_PUSH(t->cells, lmx_arena_string(&t->memory, lmx_text_string(&cell)));
    lmx_text_free(&raw);
    lmx_text_free(&cell);
}

void lmx_table_end_row(table *t)
{
    t->columns = t->columns ? t->columns : t->cells.count;
    while (t->cells.count % t->columns)
        LMX_PUSH(t->cells, "");
}

void lmx_table_free(table *t)
{
    free(t->cells.at);
    lmx_arena_free(&t->memory);
}

static int width_of(const char *cell)
{
    return lmx_text_width(cell, strlen(cell));
}

static bool is_figure(const char *cell)
{
    return !cell[strspn(cell, "0123456789.")];
}

bool lmx_table_has_figures(const table *t, size_t column)
{
    for (size_t i = t->columns + column; i < t->cells.count; i += t->columns)
        if (!is_figure(t->cells.at[i]))
            return false;
    return true;
}

void lmx_table_write_text(const table *t, FILE *out)
{
    int *widths = lmx_allocate(t->columns, sizeof(int)), owed = 0;
    bool *to_right = lmx_allocate(t->columns, sizeof(bool));
    for (size_t i = 0; i < t->cells.count; i++)
        if (width_of(t->cells.at[i]) > widths[i % t->columns])
            widths[i % t->columns] = width_of(t->cells.at[i]);
    for (size_t column = 0; column < t->columns; column++)
        to_right[column] = lmx_table_has_figures(t, column);
    for (size_t i = 0; i < t->cells.count; i++) {
        size_t column = i % t->columns;
        int spare = widths[column] - width_of(t->cells.at[i]);
        owed += to_right[column] ? spare : 0;
        if (*t->cells.at[i]) {
            fprintf(out, "%*s%s", owed, "", t->cells.at[i]);
            owed = 0;
        }
        owed = column + 1 == t->columns ? 0 : owed + 2 + (to_right[column] ? 0 : spare);
        fputs(column + 1 == t->columns ? "\n" : "", out);
    }
    free(widths);
    free(to_right);
}

void lmx_table_write_csv(const table *t, FILE *out)
{
    bool is_ascii = true;
    for (size_t i = 0; i < t->cells.count; i++)
        for (const char *at = t->cells.at[i]; *at; at++)
            is_ascii &= (unsigned char)*at < 0x80;
    fputs(is_ascii ? "" : "\xef\xbb\xbf", out); /* or else Excel takes it for another encoding */
    for (size_t i = 0; i < t->cells.count; i++) {
        const char *cell = t->cells.at[i];
        bool is_name = i % t->columns == 0, needs_quotes = strpbrk(cell, ",;\"");
        bool needs_mark =
            *cell && (is_name ? (unsigned char)*cell < 0x80 && !isalpha((unsigned char)*cell)
                              : strchr("=+-@ ", *cell) != NULL);
        fprintf(out, "%s%s", needs_quotes ? "\"" : "", needs_mark ? "'" : "");
        for (; *cell; cell++)
            fprintf(out, *cell == '"' ? "\"%c" : "%c", *cell);
        fprintf(out, "%s%c", needs_quotes ? "\"" : "", (i + 1) % t->columns ? ',' : '\n');
    }
}
