/* Where a thread of a run acts on pthread_cancel. */
#ifndef LMX_EXPLORE_CANCEL_H
#define LMX_EXPLORE_CANCEL_H

#include "explore/world/schedule.h"

/* At a cancellation point; or anywhere, which counts only if the thread has allowed that. */
void cancel_if_asked(bool is_anywhere);
/* schedule_wait, in a call that is such a point. */
bool cancellable_wait(waiting w);

#endif
