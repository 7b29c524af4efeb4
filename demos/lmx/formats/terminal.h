/* Wrapped, coloured text for a terminal. */
#ifndef LMX_TERMINAL_H
#define LMX_TERMINAL_H

#include "render/colours.h"
#include "report/width.h"

#include <stdio.h>

typedef enum { PLAIN, BOLD, FAINT, NARRATION, GOOD, BAD, FIRST_TYPE_STYLE } style;

typedef struct {
    FILE *out;
    int width;
    bool coloured;
    const lmx_lock_info *lock; /* whose message types get their colours wherever they stand */
    palette colours;

    int column, owed_spaces;
    lmx_text margin; /* starts each further line, and may hold colour codes */
    int margin_width;
} terminal;

style type_style(const terminal *f, const char *type);
/* Adds one character to a string, with the codes for its style if there is colour. */
void terminal_paint(const terminal *f, lmx_text *out, style look, char character);

/* Writes text of a known width as it is. */
void terminal_verbatim(terminal *f, const char *text, int width);
void terminal_set_margin(terminal *f, const char *text, int width);
/* Further lines start at the current column. */
void terminal_hang(terminal *f);
void terminal_pad_to(terminal *f, int column);

/* Breaks at spaces and newlines. Control characters cannot get through. */
void terminal_add(terminal *f, style look, const char *text);
void terminal_printf(terminal *f, style look, const char *format, ...) LMX_PRINTF(3, 4);
/* Both end a line. After the first, text goes on at the margin, and after the second at column
 * 0. */
void terminal_break(terminal *f);
void terminal_end(terminal *f);
void terminal_free(terminal *f);

#endif
