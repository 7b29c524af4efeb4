/* Choosing the back ends of a set of locks, and stacking them. */
#ifndef LMX_WAYS_H
#define LMX_WAYS_H

#include "mpi/backend/backend.h"

/* Whether a rank can answer others while its program is busy. */
enum { LMX_HAS_HELPER, LMX_ANSWERS_BY_HAND, LMX_CANNOT_ANSWER };
int64_t lmx_muteness(const lmx_spec *spec);

/* Collective, and may block. Gives the set the best way for its spec whose needs are met, and the
 * same on every rank. If there is none, it returns a code of libmutex.h. `muteness` is the highest
 * of all ranks. */
int lmx_way_choose(lmx_set *set, lmx_comm *comm, int64_t muteness, lmx_error *error);
/* Adds such words as "shared memory, since all its ranks are on one node". */
void lmx_way_explain(const lmx_set *set, lmx_text *text);
unsigned lmx_way_needs(const lmx_way *way);

/* Collective, and may block. Stacks the back ends of the set's way. It returns a code of
 * libmutex.h, which may differ between ranks. Whatever that is, the stack must be closed. */
int lmx_stack_open(lmx_set *set, lmx_error *error);
/* The first for each lock that was opened, and then the second. */
void lmx_stack_close_lock(lmx_instance *lock);
void lmx_stack_close(lmx_set *set);

#endif
