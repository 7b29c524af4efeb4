/* Whether a thread passes the time between two of its calls. That tells the work of a section from
 * the way to the line that says that it is over. */
#ifndef LMX_RECORDER_PAUSES_H
#define LMX_RECORDER_PAUSES_H

#include "mpi/transport/clock.h"

/* The thread goes back to the program, or comes from it at `self.now`. */
void pause_may_begin(void);
void pause_may_end(lmx_nanoseconds shaken); /* for how long --shake may hold another up */

/* It has tested or probed in vain. Doing so for long is a way to pass the time. */
void pause_note_poll(void);

#endif
