/* A thread that keeps the file's header up to date with what the program's threads are doing, so
 * that a hang can be told from a rest however the program is stopped. */
#ifndef LMX_RECORDER_WATCHER_H
#define LMX_RECORDER_WATCHER_H

#include "mpi/transport/clock.h"

/* It ends the process at `deadline`, which may be LMX_NEVER. Returns 0 or an errno. */
int watcher_start(lmx_nanoseconds deadline);

#endif
