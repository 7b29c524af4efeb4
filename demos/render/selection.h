/* Which events of a long run are shown. Verdicts still cover them all. */
#ifndef LMX_SELECTION_H
#define LMX_SELECTION_H

#include "trace/run.h"

/* As the user typed them; NULL for any. */
typedef struct {
    const char *only, *lock, *ranks;
} selection;

static inline bool selection_is_given(selection s)
{
    return s.only || s.lock || s.ranks;
}

/* Marks the other events as hidden. */
bool selection_apply(selection s, lmx_run *run, lmx_error *error);

/* An event's lock. That of a printed line is the lock whose request, entry or exit it stands for.
 */
int64_t selection_lock_of(const lmx_run *run, size_t index);

#endif
