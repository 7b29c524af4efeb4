/* Choosing the back ends of a set of locks, and stacking them. */
#ifndef LMX_WAYS_H
#define LMX_WAYS_H

#include "mpi/backend/backend.h"

/* What the ranks have found out about each other while they agreed on the spec. */
typedef struct {
    bool all_can_answer; /* see lmx_can_answer */
} lmx_circumstances;

/* Whether this rank can answer others while its program is busy, or has said that it need not. */
bool lmx_can_answer(const lmx_spec *spec);

/* Collective, and may block. Gives the best way whose needs are met, and the same on every rank. If
 * there is none, it returns a code of libmutex.h. */
int lmx_way_choose(lmx_comm *comm, const lmx_spec *spec, lmx_circumstances known,
                   const lmx_way **way, lmx_error *error);
unsigned lmx_way_needs(const lmx_way *way);

/* Collective, and may block. Stacks the back ends of the set's way. It returns a code of
 * libmutex.h, which may differ between ranks. Whatever that is, the stack must be closed. */
int lmx_stack_open(lmx_set *set, lmx_error *error);
/* The first for each lock that was opened, and then the second. */
void lmx_stack_close_lock(lmx_instance *lock);
void lmx_stack_close(lmx_set *set);

#endif
