/* The program's threads, and the one mutex under which each recorded call runs.
 *
 * No call blocks in MPI with the mutex held: it starts a request, and tests it until it is done. So
 * the tape has the order in which MPI saw the calls. Only a collective call steps out to block.
 */
#ifndef LMX_RECORDER_THREAD_H
#define LMX_RECORDER_THREAD_H

#include "recorder/process/writer.h"

#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MOST_WAITS = 8 };

/* Something that a thread has waited or looked for since its last message. */
typedef struct {
    tape_row row;
    const char *call, *collective;
    lmx_nanoseconds seen;
    bool repeated;
    uint32_t site;
} awaited;

typedef struct program_thread {
    struct program_thread *next, **link;
    int id;          /* the kernel's; 0 until it is listed */
    uint32_t number; /* 0 until its first row */
    bool inside;     /* the recorder's own code is running, so calls are not recorded */
    bool ignored;
    int cancel_state;

    lmx_nanoseconds began, now;   /* when its call began, and when that last tested */
    lmx_nanoseconds paused_until; /* 0 unless a pause has yet to be recorded */
    uint64_t dice;
    bool owes_delay;

    /* For the watcher. */
    bool blocked;
    lmx_nanoseconds polled, traffic;
    awaited waits[MOST_WAITS];
    int wait_count;
    uint32_t more_waits; /* of its latest test, which did not fit */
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
void call_breathe(void);
/* Around a call that blocks in MPI. If it must be `alone` there, other threads wait outside. */
void call_step_out(bool alone);
void call_step_in(void);
/* Call this as MPI is about to end. Other threads get a moment for their last messages. After that,
 * one that calls MPI would crash, so it is put to sleep for ever. */
void call_park_others(void);

/* Notes what this test is for, and returns whether the thread has looked for that before. */
bool call_awaits(awaited what);

/* Adds an entry to the header for each thing that a blocked thread waits for, or that a polling one
 * has looked for `since`. There must be room for one. */
void call_report_waits(tape_header *header, const program_thread *t, uint32_t name,
                       tape_activity activity, lmx_nanoseconds since);

/* Adds a row of this thread's. */
void call_record(tape_row row, const void *data, size_t bytes);
/* The same, for a message or a collective call. */
void call_record_traffic(tape_row row, const void *data, size_t bytes);

/* With --shake, sleeps for a random time. The mutex must not be held. */
void call_shake(void);
lmx_nanoseconds call_longest_delay(void);
void call_set_seed(uint64_t seed, int rank);

#endif
