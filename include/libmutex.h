/* libmutex: distributed locks on MPI.
 *
 *     lmx_mutex *mutex;
 *     lmx_mutex_create(MPI_COMM_WORLD, "ricart-agrawala", &mutex);
 *     lmx_mutex_lock(mutex);
 *     ... one rank at a time ...
 *     lmx_mutex_unlock(mutex);
 *     lmx_mutex_free(&mutex);
 *
 * Collective calls. Every rank of the communicator makes them, in the same order, from one thread
 * at a time. They keep serving the rank's other locks while they wait.
 *
 * Progress. A rank must answer the others even while it computes, sleeps or waits in MPI. A helper
 * thread does so, and needs MPI_Init_thread(..., MPI_THREAD_MULTIPLE, ...). With progress=manual
 * there is no helper: a rank answers only while it is inside a call to this library.
 *
 * Errors. Functions that return int give LMX_OK or a code below. As in MPI, a misuse prints one
 * line and aborts the job, unless the lock's communicator (for a bad handle, MPI_COMM_WORLD) is
 * set to MPI_ERRORS_RETURN. Then the code is returned, and the lock is as it was before the call.
 */
#ifndef LIBMUTEX_H
#define LIBMUTEX_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define LMX_VERSION "1.0.0"

enum {
    LMX_OK = 0,
    LMX_TIMED_OUT = 1,      /* a result, and never fatal */
    LMX_ERR_ARGUMENT = 2,   /* NULL, negative or out of range */
    LMX_ERR_HANDLE = 3,     /* NULL, freed, or of another kind */
    LMX_ERR_SPEC = 4,       /* an unknown or unfitting algorithm or option */
    LMX_ERR_MISMATCH = 5,   /* the ranks disagree in a collective call */
    LMX_ERR_THREADS = 6,    /* the helper thread needs MPI_THREAD_MULTIPLE */
    LMX_ERR_MPI = 7,        /* MPI is not running, or was launched wrongly */
    LMX_ERR_HELD = 8,       /* the caller already has the lock, or it is in use */
    LMX_ERR_NOT_HELD = 9,   /* the caller does not have the lock, or the units */
    LMX_ERR_ABANDONED = 10, /* no rank is left that could signal */
};

/* What a code means, in a few words. */
const char *lmx_strerror(int code);
/* The cause and the fix of this thread's latest error; "" if there has been none. */
const char *lmx_last_error(void);

/* ---- Mutexes ---- */

typedef struct lmx_mutex lmx_mutex;

/* Collective, on any intracommunicator, which the program may go on using or free.
 *
 * `spec` is an algorithm and options, such as "maekawa quorums=grid name=printer". With NULL, or
 * options alone, the algorithm is $LMX_ALGORITHM, or else naimi-trehel. `lmx list` names them all.
 * On an error, every rank gets the same code and *mutex is NULL. */
int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex);

/* Collective; sets *mutex to NULL. The rank must not hold it. A rank that gets here early goes on
 * answering the others. MPI_Finalize frees whatever is left. */
int lmx_mutex_free(lmx_mutex **mutex);

/* Waits until the calling thread holds the mutex. Threads of one rank take turns. Not recursive. */
int lmx_mutex_lock(lmx_mutex *mutex);

/* Only for the thread that holds it. */
int lmx_mutex_unlock(lmx_mutex *mutex);

/* ---- For progress=manual ---- */

/* Answers whatever has arrived, for every lock of this rank, and returns at once. */
int lmx_progress(void);

/* MPI_Wait and MPI_Barrier that keep answering. lmx_barrier matches only lmx_barrier. */
int lmx_wait(MPI_Request *request, MPI_Status *status);
int lmx_barrier(MPI_Comm comm);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
