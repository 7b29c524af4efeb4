/* A whole run as records: `begin`, its events, and `summary`. */
#ifndef LMX_RECORDS_H
#define LMX_RECORDS_H

#include "verify/verify.h"

#include <stdio.h>

void records_add_summary(lmx_text *out, const lmx_run *run, const run_verdict *verdict);

/* With no verdict, an `end` record stands in for the summary, to show that nothing was cut off. */
void records_write(FILE *out, const lmx_run *run, const run_verdict *verdict);

#endif
