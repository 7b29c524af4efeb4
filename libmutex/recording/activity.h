/* Works out what a thread is doing: whether it is blocked, polls, sleeps or computes. The recorder
 * looks at each thread at regular times, and passes on what it sees. Whether the program as a whole
 * hangs is decided in verify/program/hang.c. */
#ifndef LMX_RECORDING_ACTIVITY_H
#define LMX_RECORDING_ACTIVITY_H

#include "trace/tape_format.h"

#include <stdbool.h>

typedef enum { RUNS, WAITS_FOR_THREAD, WAITS_OTHERWISE } kernel_state;

/* Times are in nanoseconds, and 0 for never. */
typedef struct {
    int64_t now;
    kernel_state state;
    uint64_t turns;        /* that it has had on a core so far */
    int64_t blocked_since; /* in the MPI call that it is in */
    int64_t polled;        /* when it last looked in vain, for something that it had looked for */
    int64_t traffic;       /* when it last sent or received */
} thread_look;

/* Starts as zeros. */
typedef struct {
    thread_look last;
    int64_t moved;        /* the last look that found that it had run */
    int64_t longest_rest; /* between two such looks, since its last message */
    int64_t round_began;  /* what it has done since then is a part of its loop */
    int rounds;
} thread_history;

tape_activity activity_of(thread_history *history, thread_look look);

#endif
