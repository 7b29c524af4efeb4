/* What makes a waiting thread due. */
#ifndef LMX_EXPLORE_WAKES_H
#define LMX_EXPLORE_WAKES_H

#include "explore/world/world.h"

#define EACH_THREAD(t)                                                                             \
    for (thread *t = world->threads; t < world->threads + world->thread_count; t++) /* NOLINT */   \
        if (t->is_alive)                                                            /* NOLINT */

/* Wakes the other threads of a rank that wait for any of these causes. */
void wake_rank(int rank, unsigned causes);
void wake_thread(thread *t);
/* Wakes up to `most` of this rank's threads that wait for the object. Returns how many. */
int wake_waiters(const void *object, int most);

/* Call this when something new has happened at a rank, such as a message, a printed line or a new
 * thread. A loop that only waits never causes one. `what` tells this event from others. */
void wake_for_event(int rank, uint64_t what);

#endif
