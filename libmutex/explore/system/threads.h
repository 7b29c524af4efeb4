/* The start and the end of the threads of a run. They are real ones, which wait for the baton. */
#ifndef LMX_EXPLORE_THREADS_H
#define LMX_EXPLORE_THREADS_H

#include "explore/world/schedule.h"

/* In the server. */
void threads_prepare(void);
/* Makes the caller this thread of the run, and returns when it first runs. */
void threads_begin(thread *t, const char *call);

#endif
