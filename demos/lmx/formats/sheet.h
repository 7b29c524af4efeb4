/* An exercise sheet: the givens of a run with blanks for what is asked, or its answer key. */
#ifndef LMX_FORMATS_SHEET_H
#define LMX_FORMATS_SHEET_H

#include "sim/scenario.h"

#include <stdio.h>

enum { ASK_CLOCKS = 1, ASK_QUEUES = 2, ASK_MESSAGES = 4, ASK_ORDER = 8 };

typedef struct {
    const scenario *scenario;
    const lmx_run *run; /* with ASK_ORDER, one that ends plainly; see sim/variants.h */
    unsigned asked;
    int number; /* of the variant, or 0 */
    bool is_key, as_latex;
} sheet;

/* How many steps it lists. */
size_t sheet_rows(const sheet *s);
void sheet_write(const sheet *s, FILE *out);

#endif
