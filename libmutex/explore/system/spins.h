/* Loops that wait for another thread, and make no call.
 *
 * A timer only says when to look. The thread is then stepped, an instruction at a time, until it is
 * seen to come round to the same state. It gives up the baton at one fixed place in that cycle, so
 * the run does not depend on when the timer fired. This needs x86-64.
 */
#ifndef LMX_EXPLORE_SPINS_H
#define LMX_EXPLORE_SPINS_H

#include <stdbool.h>

/* In the server. */
bool spins_prepare(void);
/* In each thread of a run. */
void spins_begin_thread(void);
void spins_end_thread(void);

#endif
