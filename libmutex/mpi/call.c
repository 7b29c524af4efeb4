#include "mpi/call.h"

#include "mpi/lock.h"

#include <stdarg.h>
#include <stdio.h>

/* How long a rank leaves it to another to print their common error and end the job. */
#define SPEAKERS_HEAD_START (5 * LMX_SECOND)

static const char *const meanings[] = {
    [LMX_OK] = "success",
    [LMX_TIMED_OUT] = "timed out",
    [LMX_ERR_ARGUMENT] = "invalid argument",
    [LMX_ERR_HANDLE] = "invalid or freed handle",
    [LMX_ERR_SPEC] = "invalid algorithm or option",
    [LMX_ERR_MISMATCH] = "the ranks disagree in a collective call",
    [LMX_ERR_THREADS] = "MPI_THREAD_MULTIPLE is needed",
    [LMX_ERR_MPI] = "MPI is not running, or was launched wrongly",
    [LMX_ERR_HELD] = "the lock is already held or in use",
    [LMX_ERR_NOT_HELD] = "the lock is not held",
    [LMX_ERR_ABANDONED] = "no rank is left to signal",
};

const char *lmx_strerror(int code)
{
    return code >= 0 && code < LMX_LENGTH(meanings) ? meanings[code] : "unknown error code";
}

lmx_error *lmx_thread_error(void)
{
    static _Thread_local lmx_error error;
    return &error;
}

const char *lmx_last_error(void)
{
    return lmx_thread_error()->text;
}

bool lmx_mpi_is_running(void)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

const char *lmx_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void lmx_warn(const char *format, ...)
{
    lmx_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    if (lmx_mpi_is_running()) {
        int rank;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        lmx_error_prepend(&line, "rank %d: ", rank);
    }
    fprintf(stderr, "libmutex: %s\n", line.text);
}

void lmx_abort_job(void)
{
    fflush(NULL);
    if (lmx_mpi_is_running()) {
        /* An abort can outrun the launcher's forwarding of output. */
        lmx_sleep(50 * LMX_MILLISECOND);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    _Exit(1);
}

lmx_call lmx_call_begin(const char *name)
{
    lmx_engine_enter();
    return (lmx_call){.name = name, .comm = MPI_COMM_WORLD};
}

static void report(const lmx_call *call)
{
    if (lmx_mpi_is_running() &&
        (call->comm == MPI_COMM_NULL ? call->returns_errors : lmx_comm_returns_errors(call->comm)))
        return;
    if (call->told_elsewhere)
        lmx_sleep(SPEAKERS_HEAD_START);
    lmx_warn("%s: %s", call->name, lmx_last_error());
    lmx_abort_job();
}

int lmx_call_end(lmx_call *call)
{
    lmx_helper_unpark();
    lmx_engine_leave();
    if (call->code > LMX_TIMED_OUT)
        report(call);
    return call->code;
}

bool lmx_call_fail(lmx_call *call, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lmx_thread_error()->text, sizeof(lmx_error), format, arguments);
    va_end(arguments);
    call->code = code;
    return false;
}

bool lmx_call_has_mpi(lmx_call *call)
{
    int started;
    MPI_Initialized(&started);
    return lmx_mpi_is_running() ||
           lmx_call_fail(call, LMX_ERR_MPI, "%s",
                         started
                             ? "MPI has been finalised; make this call before MPI_Finalize"
                             : "MPI is not initialised; first call MPI_Init_thread(&argc, &argv, "
                               "MPI_THREAD_MULTIPLE, &provided)");
}

bool lmx_call_has_pointer(lmx_call *call, const void *pointer, const char *what)
{
    return pointer || lmx_call_fail(call, LMX_ERR_ARGUMENT,
                                    "`%s` is NULL; pass the address of a variable", what);
}

bool lmx_call_has_handle_to_spare(lmx_call *call)
{
    return lmx_handle_count() < LMX_MOST_HANDLES ||
           lmx_call_fail(call, LMX_ERR_ARGUMENT,
                         "a rank has at most %d locks and conditions; free some", LMX_MOST_HANDLES);
}

bool lmx_call_deadline(lmx_call *call, double seconds, lmx_nanoseconds *deadline)
{
    if (!(seconds >= 0))
        return lmx_call_fail(call, LMX_ERR_ARGUMENT, "the time limit is %g; give 0 or more seconds",
                             seconds);
    *deadline = lmx_now() + lmx_duration(seconds);
    return true;
}

void *lmx_call_object(lmx_call *call, const void *handle, lmx_handle_kind kind)
{
    static const char *const kinds[] = {"mutex", "semaphore", "condition variable"};
    void *object = lmx_handle_object((uintptr_t)handle, kind);
    if (object || !lmx_call_has_mpi(call))
        return object;
    if (handle)
        lmx_call_fail(call, LMX_ERR_HANDLE, "this %s has been freed, or was never created",
                      kinds[kind]);
    else
        lmx_call_fail(call, LMX_ERR_HANDLE,
                      "the %s is NULL; create it first, and do not use it once freed", kinds[kind]);
    return NULL;
}

lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, lmx_handle_kind kind)
{
    lmx_lock *lock = lmx_call_object(call, handle, kind);
    if (lock) {
        call->comm = lock->team->user_comm;
        call->returns_errors = lock->team->returns_errors;
    }
    return lock;
}
