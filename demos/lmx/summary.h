/* The end of a timeline: the order of entry, messages against theory, and the verdicts. */
#ifndef LMX_SUMMARY_H
#define LMX_SUMMARY_H

#include "flow.h"
#include "trace/verify.h"

void write_summary(flow *f, const lmx_run *run, const run_verdict *verdict);

/* Starts a line with a label in the summary's first column. */
void write_label(flow *f, const char *label);

#endif
