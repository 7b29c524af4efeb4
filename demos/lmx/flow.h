/* Wrapped, coloured text for a terminal. */
#ifndef LMX_FLOW_H
#define LMX_FLOW_H

#include "trace/write.h"

#include <stdio.h>

typedef enum { PLAIN, BOLD, FAINT, NARRATION, GOOD, BAD, FIRST_TYPE_STYLE } style;

typedef struct {
    FILE *out;
    int width;
    bool coloured;
    const lmx_lock_info *lock; /* whose message types get their colours wherever they stand */

    int column, owed_spaces;
    lmx_text margin; /* starts each further line, and may hold colour codes */
    int margin_width;
} flow;

/* The columns that this takes on a terminal. */
int text_width(const char *text, size_t bytes);

style type_style(int type);
/* Adds one character to a string, with the codes for its style if there is colour. */
void flow_paint(const flow *f, lmx_text *out, style look, char character);

/* Writes text of a known width as it is. */
void flow_verbatim(flow *f, const char *text, int width);
void flow_set_margin(flow *f, const char *text, int width);
/* Further lines start at the current column. */
void flow_hang(flow *f);
void flow_pad_to(flow *f, int column);

/* Breaks at spaces and newlines. Control characters cannot get through. */
void flow_add(flow *f, style look, const char *text);
void flow_printf(flow *f, style look, const char *format, ...) LMX_PRINTF(3, 4);
/* The first continues at the margin, the second at column 0. */
void flow_break(flow *f);
void flow_end(flow *f);
void flow_free(flow *f);

#endif
