/* One call from the program: taking the engine's mutex, checking the arguments, reporting errors.
 */
#ifndef LMX_CALL_H
#define LMX_CALL_H

#include "mpi/call/codes.h"
#include "mpi/call/handles.h"
#include "mpi/call/thread.h"
#include "mpi/engine/engine.h"

typedef struct {
    void (*run)(void *argument); /* may be NULL */
    void *argument;
} lmx_undo;

/* When a free is to be done. One that is put off is left to mpi/call/deferred.h. */
typedef enum { LMX_FREE_NOW, LMX_FREE_NOW_OR_LATER, LMX_FREE_LATER } lmx_free_time;

struct lmx_call {
    const char *name;
    int code;
    int news; /* its result if `code` stays LMX_OK, such as LMX_OWNER_DIED */
    /* Whose error handler decides: the first if it is not NULL, or else the second. */
    const lmx_comm *comm;
    MPI_Comm original;
    bool told_elsewhere; /* another rank prints this failure */
    bool handled;        /* MPI has already called the handler, which has returned */
    bool must_abort;     /* there is no caller to return an error to */
    bool has_no_caller;  /* likewise, but if the handler lets the job go on, it is only printed */
    bool returns_error;  /* where the handler would end the job */
    bool must_finish;    /* its wait for a lock is never interrupted or cancelled */
    bool is_collective;
    bool is_final;  /* it is part of MPI_Finalize */
    bool bails_out; /* it is part of lmx_free_async */
    bool is_put_off;
    lmx_free_time free_time;
    int cancel_state; /* that the program had set for the thread */
    lmx_undo undo;    /* of what the call has done before the wait that it is in */
};

/* Every public function runs between these two, and pthread_cancel has no effect there. The second
 * returns its result, or aborts. A call in a forked child has failed from the start. */
lmx_call lmx_call_begin(const char *name);
int lmx_call_end(lmx_call *call);

/* Lets pthread_cancel take effect. If the thread has been cancelled, this runs `undo` and then the
 * call's own, ends the call, and does not return. */
void lmx_call_test_cancel(lmx_call *call, lmx_undo undo);

/* Checks. One that does not pass puts the error in `call`, and returns false or NULL. */
bool lmx_call_has_mpi(lmx_call *call);
/* Whether MPI's thread level lets this thread call MPI. */
bool lmx_call_has_thread(lmx_call *call);
/* The same with no error and no call of MPI's, once the main thread has created a lock. */
bool lmx_thread_may_call_mpi(void);
/* For a communicator that the program passes. Later errors go to its error handler. */
bool lmx_call_has_communicator(lmx_call *call, MPI_Comm comm);
bool lmx_call_has_pointer(lmx_call *call, const void *pointer, const char *what);
bool lmx_call_has_handles_to_spare(lmx_call *call, int count);
bool lmx_call_deadline(lmx_call *call, double seconds, lmx_nanoseconds *deadline);
void *lmx_call_object(lmx_call *call, const void *handle, const lmx_handle_kind *kind);
/* Whether this result of MPI's is a success. `doing` is such as "making a communicator". */
bool lmx_call_check_mpi(lmx_call *call, int result, const char *doing);

static inline bool lmx_call_comm_works(lmx_call *call, const lmx_comm *comm)
{
    return !comm->failure || lmx_call_check_mpi(call, comm->failure, "passing a message");
}

/* Says what was wrong and what to do. Returns false. */
bool lmx_call_fail(lmx_call *call, int code, const char *format, ...) LMX_PRINTF(3, 4);

static inline void *lmx_public_handle(uintptr_t handle)
{
    return (void *)handle; /* NOLINT(performance-no-int-to-ptr): never dereferenced */
}

#endif
