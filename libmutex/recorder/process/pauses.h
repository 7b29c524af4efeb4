/* Notices when a thread sleeps or computes between two of its calls. A program may release a lock,
 * and print that it has left only afterwards. If there was no pause in between, the line can count
 * from before the release. If there was one, the thread may still have been at work in its
 * section. */
#ifndef LMX_RECORDER_PAUSES_H
#define LMX_RECORDER_PAUSES_H

#include "mpi/transport/clock.h"

/* Call the first as the thread goes back to the program, and the second as it comes from there, at
 * `self.now`. */
void pause_may_begin(void);
void pause_may_end(lmx_nanoseconds shaken); /* for how long --shake may hold another up */

/* Notes that the thread has tested or probed in vain. Doing that for long counts as a pause. */
void pause_note_poll(void);

#endif
