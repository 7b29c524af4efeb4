/* What the processes of a run share. Only one of their threads runs at a time, so it needs no
 * locks. They are all forks of one server process. So a pointer into this memory, or to a constant,
 * means the same in each of them. */
#ifndef LMX_EXPLORE_WORLD_H
#define LMX_EXPLORE_WORLD_H

#include "explore/world/plan.h"
#include "recorder/process/thread.h"

#include <pthread.h>

enum { MOST_THREADS = 1024, SIZE_CLASSES = 32 };

/* Where a thread may be held up. Each kind is counted apart, so that a printf that is added to the
 * program leaves the other delays where they were. */
typedef enum { AT_MPI, AT_THREADS, AT_PRINT, AT_SLEEP, POINT_KINDS } point_kind;

/* What ends a wait before its time. */
enum { BY_MPI = 1, BY_CHANGE = 2, BY_SIBLING = 4 };

typedef enum { NO_SPIN, EXACT_SPIN, COUNTING_SPIN } spin_kind;

typedef struct {
    _Atomic int baton;
    bool is_alive;
    int rank, place, id; /* the last is the kernel's */
    pthread_t handle;

    lmx_nanoseconds due;      /* LMX_NEVER while it waits for others */
    lmx_nanoseconds earliest; /* that a change, or the end of all delays, can make that */
    bool is_held_up, was_signalled, is_cancelled;
    unsigned woken_by;
    const void *object; /* the mutex, condition or thread that it waits for */
    const char *call;
    uint32_t site; /* of that call, if it waits there */
    int holder;    /* the kernel's id of the thread that has that mutex */
    spin_kind spin;

    /* How many calls it has made since anything happened at its own rank, and at any rank. */
    int64_t streak, quiet_calls;
    int64_t calls_awake; /* in a loop, since it last slept */
    lmx_nanoseconds streak_began, credit;
    bool has_slept, is_exhausted;
    int clock_reads;

    uint32_t points[POINT_KINDS];
    program_thread recorded; /* as of when it last gave up the baton */
} thread;

typedef struct {
    int process;
    int threads, live_threads; /* so far, and now */
    bool has_started, has_finalized, has_ended;
    lmx_nanoseconds last_pause;
    uint32_t sent[EXPLORE_MOST_RANKS];
} rank_state;

typedef struct {
    lmx_nanoseconds now, last_event;
    thread *running;
    _Atomic int64_t calls;
    _Atomic int64_t turns; /* how often a thread has been chosen to run */
    bool is_over, is_calm, is_stuck, may_compute;
    bool lacks_memory; /* a thread has been seen with ENOMEM in errno */
    int64_t lines_in_a_row, churn;
    uint32_t crash_site;
    int dying_process, dying_thread;
    struct network *network;
    struct file_table *files;
    struct signature *signatures;
    size_t used;
    void *spare[SIZE_CLASSES];
    int thread_count;
    rank_state ranks[EXPLORE_MOST_RANKS];
    thread threads[MOST_THREADS]; /* the main threads first */
} world_state;

extern explore_exchange *exchange;
extern const explore_plan *plan;
extern explore_outcome *outcome;
extern world_state *world;
/* NULL in a thread that is no part of a run. */
extern _Thread_local thread *me;

/* In the server: once, and before each run. */
bool world_open(int shared_memory);
void world_reset(void);

/* Memory that all ranks share, which is not cleared. Ends the run if none is left. */
void *world_allocate(size_t bytes);
void world_free(void *block);

/* Each ends the run, and returns only in the server. `kind` is TAPE_FAILURE for a fault of the
 * program, and TAPE_DOUBT or TAPE_LIMIT if it cannot be judged. */
void world_end(void);
void world_end_with(tape_row_kind kind, const char *format, ...) LMX_PRINTF(2, 3);
_Noreturn void world_refuse(const char *call);

/* Call it wherever the program hands over, to learn that it has been refused memory. */
void world_note_errno(void);

/* Adds to a rank's recording; false if that is full. */
bool world_record(int rank, tape_row row, const void *data, size_t bytes);
tape_header *world_header(int rank);

/* Stays here until a debugger has attached. */
void world_await_debugger(void);

#endif
