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

#endif
