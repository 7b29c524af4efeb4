/* A whole run as lines of JSON: `begin`, its events, and `summary`. */
#ifndef LMX_JSON_LINES_H
#define LMX_JSON_LINES_H

#include "verify/verify.h"

#include <stdio.h>

void json_lines_add_summary(lmx_text *out, const lmx_run *run, const run_verdict *verdict);

/* With no verdict, an `end` line stands in for the summary, to show that nothing was cut off. */
void json_lines_write(FILE *out, const lmx_run *run, const run_verdict *verdict);

#endif
