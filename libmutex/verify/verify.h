/* Judges a run from its events alone. Wall clocks are never read. */
#ifndef LMX_VERIFY_H
#define LMX_VERIFY_H

#include "verify/verdict/verdict.h"

/* The run must be linked. */
void verify_run(const lmx_run *run, run_verdict *verdict);

#endif
