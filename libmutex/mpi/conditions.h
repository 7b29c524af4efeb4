/* The condition variables of one mutex, at one rank. Their queue is in guard.h. */
#ifndef LMX_CONDITIONS_H
#define LMX_CONDITIONS_H

#include "mpi/guard.h"

typedef struct lmx_condition lmx_condition;

typedef struct {
    LMX_ARRAY(lmx_condition *) all;
    uint32_t created, tickets;
    LMX_ARRAY(uint32_t) asleep; /* the tickets of this rank's threads that await a signal */
    struct lmx_lookout *lookout;
} lmx_conditions;

/* ---- cond.c ---- */

void lmx_cond_on_wake(lmx_lock *lock, const void *payload);
/* When the mutex goes. Its conditions can then only be freed. */
void lmx_conditions_free(lmx_lock *lock);

/* ---- lookout.c: notices when nobody is left who could signal ---- */

/* For a helpless sleeper to call now and then. */
bool lmx_lookout_is_hopeless(lmx_lock *lock);
/* Says that this rank can do nothing more until all have joined its next collective call. */
void lmx_lookout_leave(lmx_team *team);
void lmx_lookout_on_watch(lmx_lock *lock, int from);
void lmx_lookout_on_left(lmx_lock *lock, int from, const void *payload);

#endif
