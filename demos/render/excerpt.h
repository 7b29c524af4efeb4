/* The few steps of a long run that show a violation. */
#ifndef LMX_EXCERPT_H
#define LMX_EXCERPT_H

#include "verify/verdict/verdict.h"

/* For each event, whether it opens such a step; the caller frees it. NULL unless sections of a
 * recorded program have failed. */
bool *excerpt_choose(const lmx_run *run, const run_verdict *verdict);

#endif
