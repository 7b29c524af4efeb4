/* Agreement, validity and termination, of how the processes stand once nothing more can happen.
 * The verifier and the model checker both judge by this. */
#ifndef LMX_OUTCOME_H
#define LMX_OUTCOME_H

#include "verify/decisions/ending.h"

/* This sees only how a run has ended. So it cannot tell whether a termination was announced too
 * early, and the caller must judge that. */
bool outcome_holds(const outcome *o, property which);

/* Whether a process has a decision that matters. A commit, an abort or an announcement cannot be
 * undone, so it counts even at a process that then crashes. */
bool outcome_counts(const outcome *o, int rank);

static inline bool standing_has_decided(const standing *s, const int *values, int count)
{
    return count && s->count == count &&
           memcmp(s->decision, values, (size_t)count * sizeof(int)) == 0;
}

/* Adds "leader P6", "commit", "1 0 1" or "nothing". */
void outcome_tell_decision(const outcome *o, int rank);

#endif
