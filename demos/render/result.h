/* What came of a run, whether or not that was right. */
#ifndef LMX_RESULT_H
#define LMX_RESULT_H

#include "verify/verdict/verdict.h"

/* Adds a sentence such as "P6 is the leader", for a family that decides. Otherwise adds nothing. */
void result_tell(lmx_text *out, const lmx_run *run, const lmx_lock_info *info,
                 const lock_verdict *lock);

#endif
