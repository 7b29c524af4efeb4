#include "mpi/call/call.h"

#include "mpi/call/binding.h"
#include "mpi/engine/helper.h"
#include "mpi/transport/job.h"
#include "mpi/transport/process.h"

#include <stdarg.h>
#include <stdio.h>

/* How long a rank leaves it to another to print their common error and end the job. */
#define SPEAKERS_HEAD_START (5 * LMX_SECOND)

struct lmx_binding lmx_binding;

static void fail_in_child(lmx_call *call)
{
    lmx_call_fail(call, LMX_ERR_HANDLE,
                  "this process was forked from the rank, and cannot use its locks or make any; "
                  "lock in the rank itself");
}

lmx_call lmx_call_begin(const char *name)
{
    lmx_thread *thread = &lmx_this_thread;
    lmx_call call = {name, .original = MPI_COMM_WORLD, .returns_error = thread->returns_error};
    thread->returns_error = false;
    /* MPI and the C library are full of cancellation points. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call.cancel_state);
    lmx_engine_enter();
    if (lmx_is_forked) {
        fail_in_child(&call);
    } else if (!thread->id) {
        lmx_require_same_mpi();
        lmx_thread_begin();
    }
    return call;
}

void lmx_return_next_error(void)
{
    lmx_this_thread.returns_error = true;
}

static void print_error(const lmx_call *call)
{
    lmx_warn("%s: %s", call->name, lmx_last_error());
}

static void abort_job(const lmx_call *call, MPI_Comm comm)
{
    if (call->told_elsewhere)
        lmx_sleep(SPEAKERS_HEAD_START);
    print_error(call);
    lmx_abort_job(comm);
}

/* Once the program has freed its communicator, the library's duplicate stands in for it. */
static void ask_handler(const lmx_call *call, MPI_Comm comm, MPI_Errhandler handler)
{
    bool stands_in = handler != MPI_ERRHANDLER_NULL;
    if (!stands_in && comm != MPI_COMM_NULL)
        MPI_Comm_get_errhandler(comm, &handler);
    MPI_Errhandler chosen = handler;
    if (!stands_in && comm != MPI_COMM_NULL)
        MPI_Errhandler_free(&handler);
    if (lmx_is_fatal(chosen) && !call->returns_error)
        abort_job(call, comm);
    if (lmx_is_fatal(chosen) || chosen == MPI_ERRORS_RETURN)
        return;
    if (stands_in)
        MPI_Comm_set_errhandler(comm, chosen);
    lmx_call_user_handler(comm, call->code, call->name);
    if (stands_in)
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

static void leave_with_error(lmx_call *call)
{
    MPI_Comm comm = call->comm ? call->comm->original : call->original;
    MPI_Errhandler handler = call->comm ? call->comm->last_handler : MPI_ERRHANDLER_NULL;
    if (comm == MPI_COMM_NULL && call->comm)
        comm = call->comm->duplicate;
    if (lmx_is_forked || (comm == MPI_COMM_WORLD && !lmx_world_is_up()))
        comm = MPI_COMM_NULL;
    lmx_engine_leave();
    if (lmx_is_forked) {
        fail_in_child(call); /* whatever else was wrong with its arguments */
        call->returns_error |= lmx_parent_returns_errors;
    }
    if (call->must_abort)
        abort_job(call, comm);
    if (!lmx_binding.raises_errors)
        ask_handler(call, comm, handler);
    if (call->has_no_caller)
        print_error(call);
}

int lmx_call_end(lmx_call *call)
{
    lmx_is_barred_from_mpi = false;
    lmx_this_thread.caller = NULL;
    if (!lmx_is_forked)
        lmx_helper_unpark();
    if (call->code == LMX_OK || call->handled || !lmx_is_error(call->code))
        lmx_engine_leave();
    else
        leave_with_error(call);
    pthread_setcancelstate(call->cancel_state, NULL);
    return call->code ? call->code : call->news;
}

typedef struct {
    lmx_call *call;
    lmx_undo undo;
} cancellation;

static void end_cancelled_call(void *argument)
{
    const cancellation *c = argument;
    pthread_setcancelstate(c->call->cancel_state = PTHREAD_CANCEL_DISABLE, NULL);
    c->undo.run(c->undo.argument);
    if (c->call->undo.run)
        c->call->undo.run(c->call->undo.argument);
    c->call->code = LMX_OK; /* nobody is left to read it */
    lmx_call_end(c->call);
}

void lmx_call_test_cancel(lmx_call *call, lmx_undo undo)
{
    cancellation c = {call, undo};
    if (call->must_finish || call->cancel_state != PTHREAD_CANCEL_ENABLE)
        return;
    pthread_cleanup_push(end_cancelled_call, &c);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    pthread_testcancel();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_cleanup_pop(false);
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
    if (lmx_is_forked)
        return false;
    MPI_Initialized(&started);
    return lmx_engine.comms || lmx_world_is_up() ||
           lmx_call_fail(call, LMX_ERR_MPI, "%s",
                         started ? "MPI has been finalised; make this call before MPI_Finalize"
                                 : "MPI is not initialised; first call MPI_Init(&argc, &argv)");
}

static lmx_thread_id main_thread;

bool lmx_thread_may_call_mpi(void)
{
    return lmx_engine.thread_level >= MPI_THREAD_SERIALIZED || main_thread == lmx_this_thread.id;
}

bool lmx_call_has_thread(lmx_call *call)
{
    if (lmx_is_forked)
        return false;
    if (lmx_thread_may_call_mpi())
        return true;
    int is_main = !main_thread;
    lmx_query_thread(&lmx_engine.thread_level);
    if (lmx_engine.thread_level >= MPI_THREAD_SERIALIZED)
        return true;
        /* In a session, or in SMPI, MPI does not say which thread is the main one. The first to
         * call is. */
#ifndef SMPI_H
    if (is_main && lmx_world_is_up())
        MPI_Is_thread_main(&is_main);
#endif
    if (!is_main)
        return lmx_call_fail(
            call, LMX_ERR_THREADS,
            "under MPI_THREAD_%s only the main thread may call MPI, and so this library; ask "
            "MPI_Init_thread for MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE",
            lmx_engine.thread_level == MPI_THREAD_SINGLE ? "SINGLE" : "FUNNELED");
    main_thread = lmx_this_thread.id;
    return true;
}

bool lmx_call_has_communicator(lmx_call *call, MPI_Comm comm)
{
    if (lmx_is_forked || (!lmx_may_be_from_session(comm) && !lmx_call_has_mpi(call)))
        return false;
    if (comm == MPI_COMM_NULL)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                             "the communicator is MPI_COMM_NULL; only its members make this call");
    call->original = comm;
    return lmx_call_has_thread(call);
}

bool lmx_call_has_pointer(lmx_call *call, const void *pointer, const char *what)
{
    return pointer || lmx_call_fail(call, LMX_ERR_ARGUMENT,
                                    "`%s` is NULL; pass the address of a variable", what);
}

bool lmx_call_has_handles_to_spare(lmx_call *call, int count)
{
    return lmx_handle_count() + count <= LMX_MOST_HANDLES ||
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

void *lmx_call_object(lmx_call *call, const void *handle, const lmx_handle_kind *kind)
{
    void *object = lmx_is_forked ? NULL : lmx_handle_object((uintptr_t)handle, kind);
    if (object || !lmx_call_has_mpi(call))
        return object;
    if (handle)
        lmx_call_fail(call, LMX_ERR_HANDLE, "this %s has been freed, or was never created",
                      kind->name);
    else
        lmx_call_fail(call, LMX_ERR_HANDLE,
                      "the %s is NULL; create it first, and do not use it once freed", kind->name);
    return NULL;
}

bool lmx_call_check_mpi(lmx_call *call, int result, const char *doing)
{
    if (result == MPI_SUCCESS)
        return true;
    if (result == MPI_ERR_NO_MEM)
        return lmx_call_fail(call, LMX_ERR_MEMORY, "memory ran out while %s", doing);
    lmx_call_fail(call, LMX_ERR_MPI, "MPI failed while %s: ", doing);
    lmx_append_mpi_error(lmx_thread_error(), result);
    return false;
}
