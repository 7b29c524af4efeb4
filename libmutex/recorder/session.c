/* The recorder's start and end. It reads these variables, which `lmx record` sets:
 *
 *   LMX_RECORD           the folder
 *   LMX_RECORD_OPTIONS   kept in the file, for `lmx show`
 *   LMX_RECORD_SEED      turns the random delays on
 *   LMX_RECORD_TIME      milliseconds after MPI_Init at which the process ends itself
 */
#include "base/memory.h"
#include "mpi/transport/job.h"
#include "mpi/transport/launch.h"
#include "recorder/mpi/barriers.h"
#include "recorder/mpi/collective.h"
#include "recorder/process/linkage.h"
#include "recorder/process/sites.h"
#include "recorder/process/tasks.h"
#include "recorder/process/watcher.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction usual[LMX_LENGTH(faults)];
static MPI_Comm own_comm;

static void stop_in_child(void)
{
    recording = false;
    writer_header = NULL;
}

/* Before the program's own constructors, which may print. */
__attribute__((constructor(101))) static void prepare(void)
{
    recording = lmx_environment("LMX_RECORD");
    if (!recording)
        return;
    setvbuf(stdout, NULL, _IOLBF, 0); /* or a stop would lose what is in the buffer */
    linkage_keep_streams_in_step();
    sites_prepare();
    sites_wanted = QUICK_SITES;
    pthread_atfork(NULL, NULL, stop_in_child);
}

static void note_ending(tape_ending ending, int code)
{
    if (!writer_header || (writer_header->ending && ending != TAPE_CRASHED) ||
        writer_header->ending == TAPE_ABORTED)
        return;
    writer_header->ending = ending;
    writer_header->code = (uint32_t)code;
    writer_header->alive = writer_now();
}

__attribute__((destructor(101))) static void finish(void)
{
    note_ending(TAPE_EXITED, 0);
    if (writer_header && call_begin()) {
        writer_close();
        call_end();
    }
}

/* Notes a crash. When this returns, the instruction faults again, and then meets the usual
 * handler. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    note_ending(TAPE_CRASHED, number);
    for (int i = 0; i < LMX_LENGTH(faults); i++)
        sigaction(faults[i], &usual[i], NULL);
    if (info->si_code <= 0)
        raise(number);
}

/* This is the oldest attribute, so it runs after the program's own and after libmutex's. Until all
 * ranks are here, a receiving thread that was never stopped can go on answering. */
static int on_finalize(MPI_Comm comm, int key, void *attribute, void *unused)
{
    if (!call_begin())
        return MPI_SUCCESS;
    linkage_check_fortran(); /* which Python may have loaded since */
    barrier_as("MPI_Finalize", own_comm, comm_find(own_comm));
    PMPI_Comm_free(&own_comm);
    call_park_others();
    note_ending(TAPE_FINALIZED, 0);
    call_end();
    return MPI_SUCCESS;
}

static void give_up(const char *doing, const char *cause)
{
    lmx_warn("%s%s", doing, cause);
    PMPI_Abort(MPI_COMM_WORLD, 2);
}

static void open_log(void)
{
    lmx_error error;
    uint64_t job = (uint64_t)writer_now();
    if (!lmx_launch_is_sound(&error))
        give_up("", error.text);
    PMPI_Comm_dup(MPI_COMM_WORLD, &own_comm);
    PMPI_Bcast(&job, 1, MPI_UINT64_T, 0, own_comm);
    if (!writer_open(getenv("LMX_RECORD"), lmx_world_rank(), lmx_world_size(), job, &error)) {
        lmx_error_prepend(&error, "%s: ", getenv("LMX_RECORD"));
        give_up("cannot record into ", error.text);
    }
    PMPI_Barrier(own_comm);
}

static void start(void)
{
    const char *options = lmx_environment("LMX_RECORD_OPTIONS"),
               *seed = lmx_environment("LMX_RECORD_SEED"),
               *time = lmx_environment("LMX_RECORD_TIME");
    int key;
    open_log();
    tasks_after_init();
    self.now = writer_now();
    if (options)
        call_record((tape_row){TAPE_OPTIONS}, options, strlen(options));
    if (seed)
        call_set_seed(strtoull(seed, NULL, 10), lmx_world_rank());
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    comms_start();
    comm_adopt(own_comm, 3, false);
    linkage_check_tools();
    /* A barrier would find no partner where a rank makes the same call from Fortran. */
    int facts[] = {thread_level < MPI_THREAD_MULTIPLE, linkage_check_fortran()};
    PMPI_Allreduce(MPI_IN_PLACE, facts, LMX_LENGTH(facts), MPI_INT, MPI_MAX, own_comm);
    collectives_are_announced = facts[0] && !facts[1];
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    for (int i = 0; i < LMX_LENGTH(faults); i++)
        sigaction(
            faults[i],
            &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            &usual[i]);
    int failure =
        watcher_start(time ? self.now + strtoll(time, NULL, 10) * LMX_MILLISECOND : LMX_NEVER);
    if (failure)
        give_up("the recorder cannot start a thread: ", strerror(failure));
}

/* MPI's own threads may print as it starts, so the mutex is not held then. */
static bool before_init(const void *caller)
{
    linkage_require_same_mpi(caller);
    lmx_require_same_mpi();
    bool outermost = recording && !self.inside;
    self.inside |= outermost;
    if (outermost)
        tasks_before_init();
    return outermost;
}

static int after_init(bool outermost, int result)
{
    self.inside &= !outermost;
    if (outermost && result == MPI_SUCCESS && call_begin()) {
        start();
        call_end();
    }
    return result;
}

EXPORTED int MPI_Init(int *argc, char ***argv)
{
    bool outermost = before_init(__builtin_return_address(0));
    return after_init(outermost, PMPI_Init(argc, argv));
}

EXPORTED int MPI_Init_thread(int *argc, char ***argv, int wanted, int *provided)
{
    bool outermost = before_init(__builtin_return_address(0));
    return after_init(outermost, PMPI_Init_thread(argc, argv, wanted, provided));
}

EXPORTED int MPI_Abort(MPI_Comm comm, int code)
{
    note_ending(TAPE_ABORTED, code);
    self.inside = true;
    return PMPI_Abort(comm, code);
}
