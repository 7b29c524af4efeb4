/* The end of a timeline: the order of entry, messages against theory, and the verdicts. */
#ifndef LMX_SUMMARY_H
#define LMX_SUMMARY_H

#include "formats/terminal.h"
#include "verify/verify.h"

void write_summary(terminal *f, const lmx_run *run, const run_verdict *verdict);

/* Starts a line with a label in the summary's first column. */
void write_label(terminal *f, const char *label);

#endif
