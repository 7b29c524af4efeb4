#include "explore/mpi/real.h"

#include "base/memory.h"
#include "explore/mpi/collectives.h"
#include "explore/mpi/session.h"
#include "explore/system/cancel.h"
#include "mpi/transport/job.h"
#include "recorder/mpi/barriers.h"
#include "recorder/process/linkage.h"

static int level = -1;
static const thread *starter, *finalizer;
static LMX_ARRAY(int) keys_on_self;

void session_prepare(void)
{
    lmx_require_same_mpi();
    NEXT(PMPI_Init)(NULL, NULL);
    errors_prepare();
}

void session_require_running(void)
{
    if (!starter || finalizer == me)
        world_end_with(TAPE_FAILURE, "P%d calls MPI %s", me->rank,
                       starter ? "after MPI_Finalize" : "before MPI_Init");
    while (finalizer)
        cancellable_wait((waiting){"an MPI call after MPI_Finalize"});
}

static int start(int wanted, const void *caller)
{
    if (!me) /* in a process that was not taken over */
        return NEXT(PMPI_Abort)(MPI_COMM_WORLD, 1);
    if (starter)
        world_end_with(TAPE_FAILURE, "P%d calls MPI_Init twice", me->rank);
    if (plan->checks_linkage)
        linkage_require_same_mpi(caller);
    level = wanted;
    starter = me;
    world->ranks[me->rank].has_started = true;
    communicators_start();
    if (mpi_call_begin()) {
        comms_start();
        call_end();
    }
    return MPI_SUCCESS;
}

MODELLED(Init, int *argc, char ***argv)
{
    return start(MPI_THREAD_SINGLE, __builtin_return_address(0));
}

MODELLED(Init_thread, int *argc, char ***argv, int wanted, int *provided)
{
    *provided = wanted;
    return start(wanted, __builtin_return_address(0));
}

/* The callbacks of MPI_COMM_SELF are the first thing that MPI_Finalize runs, the newest first. */
MODELLED(Comm_set_attr, MPI_Comm comm, int key, void *value)
{
    if (comm == MPI_COMM_SELF && !self.inside)
        LMX_PUSH(keys_on_self, key);
    return NEXT(PMPI_Comm_set_attr)(comm, key, value);
}

MODELLED(Comm_get_attr, MPI_Comm comm, int key, void *value, int *found)
{
    int result = NEXT(PMPI_Comm_get_attr)(comm, key, value, found);
    if (key == MPI_UNIVERSE_SIZE || key == MPI_WTIME_IS_GLOBAL) {
        static int answers[2];
        answers[0] = true;
        answers[1] = plan->size;
        *(int **)value = &answers[key == MPI_UNIVERSE_SIZE];
        *found = true;
    }
    return result;
}

static void delete_attributes(void)
{
    MPI_Errhandler usual;
    NEXT(PMPI_Comm_get_errhandler)(MPI_COMM_SELF, &usual);
    while (keys_on_self.count) {
        int key = keys_on_self.at[--keys_on_self.count];
        NEXT(PMPI_Comm_set_errhandler)(MPI_COMM_SELF, MPI_ERRORS_RETURN); /* it may be gone */
        PMPI_Comm_delete_attr(MPI_COMM_SELF, key);
    }
    NEXT(PMPI_Comm_set_errhandler)(MPI_COMM_SELF, usual);
}

MODELLED(Finalize, void)
{
    session_require_running();
    delete_attributes();
    if (!mpi_call_begin())
        return MPI_SUCCESS;
    collective_disguise = "MPI_Finalize";
    barrier_as("MPI_Finalize", MPI_COMM_WORLD, comm_find(MPI_COMM_WORLD));
    finalizer = me;
    world->ranks[me->rank].has_finalized = true;
    call_end();
    return MPI_SUCCESS;
}

MODELLED(Abort, MPI_Comm comm, int code)
{
    world_end_with(TAPE_FAILURE, "P%d called MPI_Abort with code %d", me->rank, code);
    return code;
}

/* clang-format off */
MODELLED(Initialized, int *has) { return *has = starter != NULL, MPI_SUCCESS; }
MODELLED(Finalized, int *has) { return *has = finalizer != NULL, MPI_SUCCESS; }
MODELLED(Query_thread, int *provided) { return *provided = level, MPI_SUCCESS; }
MODELLED(Is_thread_main, int *is) { return *is = starter == me, MPI_SUCCESS; }
EXPORTED double PMPI_Wtime(void) { return me ? (double)schedule_read_clock("MPI_Wtime") / LMX_SECOND : 0; }
EXPORTED double MPI_Wtime(void) { return PMPI_Wtime(); }
/* clang-format on */
