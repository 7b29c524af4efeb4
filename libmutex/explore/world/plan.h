/* The memory that `lmx explore` shares with the process that runs the program for it.
 *
 * lmx fills in the plan, and sends a byte on a socket. A byte comes back when the run is over, and
 * the outcome and a recording of each rank are there.
 */
#ifndef LMX_EXPLORE_PLAN_H
#define LMX_EXPLORE_PLAN_H

#include "trace/tape_format.h"

#include <stdbool.h>

/* This variable lists the System V id of the shared memory, and the descriptors of the socket and
 * of a file with rank 0's input. */
#define EXPLORE_VARIABLE "LMX_EXPLORE"
/* The time in a recording at which its run begins. All other times here count from there. */
#define EXPLORE_EPOCH ((int64_t)1700000000 * 1000000000)

enum {
    EXPLORE_MOST_RANKS = 64,
    EXPLORE_MOST_DELAYS = 16384,
    EXPLORE_MOST_DURATIONS = 16,
    EXPLORE_TAPE_BYTES = 32 << 20,
};

/* What runs with no delays, called calm runs, have shown of the program. The delays of later runs
 * are fitted to this. */
typedef struct {
    int64_t durations[EXPLORE_MOST_DURATIONS]; /* its sleeps and time-outs, one of each size */
    int duration_count;
    bool polls;               /* some thread has waited in a loop */
    int64_t events;           /* messages and lines */
    int64_t messages, points; /* that can be delayed */
} explore_habits;

typedef struct {
    uint64_t seed;
    int size;
    int64_t longest_delay; /* 0 to fit them to the program */
    /* Limits of a run, each 0 for none. Delays end after half of `time_limit`, or after
     * `calm_after` events. */
    int64_t time_limit, calm_after, event_limit;
    bool should_end;  /* before that limit, since it does with no delays */
    int64_t patience; /* calls that change nothing, after which a loop is endless */
    bool has_no_buffering, shows_output, notes_sites, checks_linkage;
    explore_habits habits;
    /* For a debugger: this rank stops at that time or, if it is negative, where the run fails. */
    bool stops;
    int stop_rank;
    int64_t stop_time;
    int kept_count;                     /* -1 for every delay that the seed gives */
    uint32_t kept[EXPLORE_MOST_DELAYS]; /* their ids, in order */
} explore_plan;

/* One delay. It keeps its id when other delays are left out of the run. */
typedef struct {
    uint32_t id;
    int rank, peer; /* the second is a message's receiver, or else -1 */
    int thread;     /* by its number in the recording; 0 if it has none yet */
    int place;      /* of that thread among its rank's, with 0 for the main one */
    int64_t time, length;
    uint32_t site;              /* in its rank's recording, or 0 */
    char call[TAPE_NAME_BYTES]; /* where a thread is held up, or the collective call of a message
                                 */
} explore_delay;

typedef struct {
    uint64_t schedule; /* the same for runs with the same order of events */
    explore_habits habits;
    bool has_read_input, was_stopped;
    bool only_printed;   /* it was stopped in a long row of lines */
    bool has_timed_work; /* by the real clock, which alone can differ between two runs of a seed */
    int stopped_thread;  /* for a debugger */
    char slow_loop[128]; /* the file and line of a Python loop that has taken long, or "" */
    size_t tape_bytes[EXPLORE_MOST_RANKS];
    int delay_count;
    explore_delay delays[EXPLORE_MOST_DELAYS];
} explore_outcome;

typedef struct {
    explore_plan plan;
    explore_outcome outcome;
    _Alignas(4096) char tapes[][EXPLORE_TAPE_BYTES];
} explore_exchange;

static inline size_t explore_exchange_bytes(int size)
{
    return sizeof(explore_exchange) + (size_t)size * EXPLORE_TAPE_BYTES;
}

#endif
