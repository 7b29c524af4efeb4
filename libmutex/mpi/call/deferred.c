#include "mpi/call/deferred.h"

#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"

static LMX_ARRAY(uintptr_t) handles;
static size_t done;
static bool under_way; /* some thread is working through them */

/* With the mutex held, though it lets go of it between two frees. */
static void free_all(void)
{
    while (done < handles.count) {
        uintptr_t handle = handles.at[done++];
        const lmx_handle_kind *kind = lmx_handle_kind_of(handle);
        lmx_call call = {"lmx_free_async", .original = MPI_COMM_WORLD, .must_abort = true,
                         .bails_out = true, .cancel_state = PTHREAD_CANCEL_DISABLE};
        if (kind)
            kind->free(&call, lmx_handle_object(handle, kind));
        lmx_call_end(&call);
        lmx_engine_enter();
    }
    free(handles.at);
    memset(&handles, 0, sizeof handles);
    done = 0;
    under_way = false;
}

static void *free_in_background(void *unused)
{
    lmx_call call = lmx_call_begin("lmx_free_async");
    free_all();
    lmx_call_end(&call);
    return NULL;
}

void lmx_defer_free(uintptr_t handle)
{
    pthread_t thread;
    LMX_PUSH(handles, handle);
    if (under_way || lmx_engine.thread_level < MPI_THREAD_MULTIPLE)
        return;
    under_way = lmx_start_thread(&thread, free_in_background, NULL) == 0;
    if (under_way)
        pthread_detach(thread);
}

bool lmx_has_deferred_frees(void)
{
    return handles.count && !under_way;
}

void lmx_finish_deferred_frees(void)
{
    lmx_waiter waiter = {LMX_NEVER, .kind = LMX_FOR_RANKS, .behind_a_thread = true};
    while (under_way)
        lmx_wait_turn(&waiter);
    lmx_wait_end(&waiter);
    under_way = handles.count;
    if (under_way)
        free_all();
}

lmx_call lmx_call_begin_collective(const char *name)
{
    lmx_call call = lmx_call_begin(name);
    call.is_collective = true;
    if (!call.code)
        lmx_finish_deferred_frees();
    return call;
}
