/* The program's threads, and the one mutex under which each recorded call runs.
 *
 * No call blocks in MPI with the mutex held: it starts a request, and tests it until it is done. So
 * the log has the order in which MPI saw the calls, and MPI never sees two threads at once.
 */
#ifndef LMX_RECORD_THREAD_H
#define LMX_RECORD_THREAD_H

#include "record/log.h"

#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct program_thread {
    struct program_thread *next, **link;
    int id;          /* the kernel's; 0 until it is listed */
    uint32_t number; /* 0 until its first record */
    bool inside;     /* the recorder, where calls pass straight through */
    bool ignored;
    int cancel_state;

    lmx_nanoseconds now, left;     /* when its call began; when the last one ended */
    lmx_nanoseconds cpu, cpu_read; /* its CPU time, and when that was read */
    lmx_nanoseconds paused_until;  /* 0 unless a pause has yet to be recorded */
    uint64_t dice;
    bool owes_delay;

    /* For the watcher. */
    calls_thread wait;
    bool blocked;
    lmx_nanoseconds polled, first_poll;
    int polls;        /* in a row */
    _Atomic int naps; /* since its last message */
    _Atomic lmx_nanoseconds asleep_since, woke, last_nap;
} program_thread;

extern _Thread_local program_thread self;
extern program_thread *threads;
/* Whether LMX_RECORD is set, and this is no forked child. */
extern bool recording;

/* Takes the mutex. It returns false, and takes nothing, for a call that is not to be recorded. */
bool call_begin(void);
/* The same for a call to MPI, which is recorded only between MPI_Init and MPI_Finalize. */
bool mpi_call_begin(void);
void call_end(void);
/* Between two tests of a blocking call. It lets go of the mutex for a moment. */
void call_breathe(lmx_nanoseconds since);
/* MPI is about to end. After a moment for their last messages, other threads that call it sleep for
 * ever, where they would otherwise crash. */
void call_park_others(void);

/* A test or probe has found nothing. */
void call_polled(bool for_message);

/* Adds a record of this thread's. */
void call_record(calls_record record, const void *data, size_t bytes);
/* The same, for a message or a collective call. */
void call_record_traffic(calls_record record, const void *data, size_t bytes);

/* With --shake, sleeps for a random time. The mutex must not be held. */
void call_shake(void);
bool call_shakes(void);
void call_set_seed(uint64_t seed, int rank);

#endif
