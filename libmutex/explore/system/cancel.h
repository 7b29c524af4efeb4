/* Where a thread of a run acts on pthread_cancel. */
#ifndef LMX_EXPLORE_CANCEL_H
#define LMX_EXPLORE_CANCEL_H

#include "explore/world/schedule.h"

/* Ends the thread if it has been cancelled. With `is_anywhere`, the caller is not at a cancellation
 * point, so this acts only if the thread has allowed asynchronous cancellation. */
void cancel_if_asked(bool is_anywhere);
/* Like schedule_wait, for a call that is a cancellation point. */
bool cancellable_wait(waiting w);

#endif
