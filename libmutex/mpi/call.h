/* One call from the program: taking the engine's mutex, checking the handle, reporting misuse. */
#ifndef LMX_CALL_H
#define LMX_CALL_H

#include "core/error.h"
#include "mpi/engine.h"
#include "mpi/handles.h"

#include <libmutex.h>

struct lmx_call {
    const char *name;
    int code;
    MPI_Comm comm; /* whose error handler decides; if MPI_COMM_NULL, the next field does */
    bool returns_errors;
    bool told_elsewhere; /* another rank prints this failure */
};

/* Every public function runs between these two. The second returns its result, or aborts. */
lmx_call lmx_call_begin(const char *name);
int lmx_call_end(lmx_call *call);

/* Each fails the call if not. */
bool lmx_call_has_mpi(lmx_call *call);
bool lmx_call_has_pointer(lmx_call *call, const void *pointer, const char *what);
bool lmx_call_has_handle_to_spare(lmx_call *call);
bool lmx_call_deadline(lmx_call *call, double seconds, lmx_nanoseconds *deadline);
void *lmx_call_object(lmx_call *call, const void *handle, lmx_handle_kind kind);
/* From then on, the lock's communicator decides about errors. */
lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, lmx_handle_kind kind);

/* Says what was wrong and what to do. Returns false. */
bool lmx_call_fail(lmx_call *call, int code, const char *format, ...) LMX_PRINTF(3, 4);
lmx_error *lmx_thread_error(void);

bool lmx_mpi_is_running(void);
/* NULL if it is unset or empty. */
const char *lmx_environment(const char *name);

/* Prints a line that names this rank. */
void lmx_warn(const char *format, ...) LMX_PRINTF(1, 2);
void lmx_abort_job(void) __attribute__((noreturn));

static inline void *lmx_public_handle(uintptr_t handle)
{
    return (void *)handle; /* NOLINT(performance-no-int-to-ptr): never dereferenced */
}

#endif
