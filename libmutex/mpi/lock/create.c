#include "mpi/lock/create.h"

#include "core/registry.h"
#include "layout/quorums.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/agree.h"
#include "mpi/lock/algorithm_backend.h"
#include "mpi/lock/finalize.h"
#include "mpi/lock/free.h"
#include "mpi/lock/observer.h"
#include "mpi/transport/job.h"
#include "mpi/transport/launch.h"

#include <stdio.h>

#ifdef OPEN_MPI
#define DEFAULT_LEVEL "OMPI_MPI_THREAD_LEVEL=3"
#else
#define DEFAULT_LEVEL "MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE"
#endif

/* An MPI call on the program's own communicator has already been to its error handler. */
static bool check_own_call(lmx_call *call, int result, const char *doing)
{
    call->handled = !lmx_call_check_mpi(call, result, doing);
    return !call->handled;
}

static lmx_comm *open_comm(lmx_call *call, MPI_Comm original)
{
    int inter;
    lmx_error error;
    lmx_comm *comm;
    if (!lmx_call_has_communicator(call, original) ||
        !check_own_call(call, MPI_Comm_test_inter(original, &inter), "looking at the communicator"))
        return NULL;
    if (inter) {
        lmx_call_fail(call, LMX_ERR_ARGUMENT,
                      "this is an intercommunicator; use MPI_Intercomm_merge first");
        return NULL;
    }
    if (!lmx_launch_is_sound(&error)) {
        lmx_call_fail(call, LMX_ERR_MPI, "%s", error.text);
        return NULL;
    }
    /* The other ranks hear of a bad value when they agree on the spec. */
    if (!lmx_wait_configure(&error))
        lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    lmx_hook_finalize();
    return check_own_call(call, lmx_comm_open(original, &comm),
                          "duplicating the communicator (has the program used them all up?)")
               ? comm
               : NULL;
}

static bool parse_spec(lmx_spec *spec, const char *text, lmx_family family, lmx_error *error)
{
    const char *preferred = family == LMX_MUTEX ? lmx_environment("LMX_ALGORITHM") : NULL;
    if (!lmx_spec_parse(spec, text, preferred ? preferred : lmx_registry_default(family)->name,
                        error)) {
        lmx_error ignored;
        if (preferred && lmx_spec_parse(spec, text, lmx_registry_default(family)->name, &ignored))
            lmx_error_prepend(error, "LMX_ALGORITHM: ");
        return false;
    }
    const char *progress = lmx_environment("LMX_PROGRESS");
    if (spec->progress == LMX_UNSET)
        spec->progress = progress
                             ? lmx_choose("LMX_PROGRESS value", progress, lmx_progress_names, error)
                             : LMX_PROGRESS_THREAD;
    if (spec->layout == LMX_UNSET)
        spec->layout = LMX_LAYOUT_HARDWARE;
    return spec->progress != LMX_UNSET;
}

static bool check_spec(lmx_spec *spec, lmx_family family, int units, int size, lmx_error *error)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    if (algorithm->family != family)
        return lmx_fail(error, "%s is no %s algorithm; \"lmx list\" names those", algorithm->name,
                        lmx_families[family].name);
    for (int i = 0; i < LMX_MAX_OPTIONS; i++) {
        const lmx_option *option = &algorithm->options[i];
        if (option->flawed && spec->options[i])
            return lmx_fail(error,
                            "%s=%s is flawed on purpose, for teaching; run it with lmx, or leave "
                            "the option out",
                            option->name, option->choices[spec->options[i]]);
    }
    if (spec->units != LMX_UNSET && spec->units != units)
        return lmx_fail(error, "the spec says %s=%d, but the argument is %d",
                        lmx_families[family].units, spec->units, units);
    spec->units = units;
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE && size > LMX_MOST_COLLECTIVE_RANKS)
        return lmx_fail(error, "broadcast=collective is for at most %d ranks; leave it out",
                        LMX_MOST_COLLECTIVE_RANKS);
    return lmx_quorums_fit(spec->quorums, size, error);
}

static bool retain_helper(lmx_call *call)
{
    if (lmx_engine.thread_level < MPI_THREAD_MULTIPLE)
        return lmx_call_fail(
            call, LMX_ERR_THREADS,
            "the helper thread, which answers while this rank is busy, needs MPI_THREAD_MULTIPLE; "
            "start MPI by MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided), or do "
            "without "
            "the helper by progress=manual. Only if the program calls plain MPI_Init, "
            "setting " DEFAULT_LEVEL " works too");
    int failure = lmx_helper_retain();
    return !failure || lmx_call_fail(call, LMX_ERR_THREADS,
                                     "the helper thread cannot start (%s); try progress=manual",
                                     strerror(failure));
}

static bool configure_observers(lmx_error *error)
{
    for (lmx_observer *observer = lmx_observers; observer; observer = observer->next)
        if (observer->configure && !observer->configure(error))
            return false;
    return true;
}

/* This rank's own checks. If they pass, the helper thread has been retained if the spec wants it.
 */
static bool prepare(lmx_call *call, lmx_spec *spec, const char *text, lmx_family family, int units,
                    int size)
{
    lmx_error error;
    if (call->code)
        return false;
    if (!parse_spec(spec, text ? text : "", family, &error) ||
        !check_spec(spec, family, units, size, &error) || !configure_observers(&error))
        return lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    return lmx_call_has_handle_to_spare(call) &&
           (spec->progress == LMX_PROGRESS_MANUAL || retain_helper(call));
}

static bool agree_on_spec(lmx_call *call, lmx_comm *comm, const lmx_spec *spec)
{
    lmx_text terms = {0};
    lmx_text_add(&terms, "creates \"");
    if (!call->code) {
        lmx_spec_format(spec, &terms);
        lmx_text_printf(&terms, "%s%s%s\"", spec->layout == LMX_LAYOUT_RANK ? " layout=rank" : "",
                        spec->name[0] ? " name=" : "", spec->name);
    }
    bool agreed = lmx_agree(call, comm, terms.at, NULL);
    lmx_text_free(&terms);
    return agreed;
}

/* Collective. It may block, since the ranks have just agreed, and so are all here. */
static lmx_backend *new_backend(lmx_call *call, lmx_comm *comm, lmx_port *port,
                                const lmx_spec *spec)
{
    lmx_shape shape = spec->algorithm->shape;
    int kind = lmx_spec_kind(spec);
    lmx_position position;
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE &&
        !lmx_call_check_mpi(call, lmx_comm_allow_broadcasts(comm),
                            "making a communicator for each rank's broadcasts"))
        return NULL;
    if (spec->layout == LMX_LAYOUT_HARDWARE && lmx_places_matter(shape, kind))
        return lmx_call_check_mpi(call, lmx_comm_place(comm, shape, kind, &position),
                                  "finding each rank's node (try layout=rank)")
                   ? lmx_algorithm_backend_new(port, spec, position)
                   : NULL;
    position = lmx_position_of(comm->view.self, comm->view.size, shape, kind, NULL);
    lmx_backend *backend = lmx_algorithm_backend_new(port, spec, position);
    free((void *)position.links.ranks);
    return backend;
}

/* Collective. A communicator's ids come from the world rank of its rank 0, and a count kept there.
 */
static int64_t next_id(lmx_comm *comm)
{
    static int64_t comms_led;
    if (comm->next_lock_id < 0)
        comm->next_lock_id =
            LMX_LOCK_IDS_A_COMM *
            lmx_sum(comm,
                    comm->view.self == 0 ? comms_led++ * lmx_world_size() + lmx_world_rank() : 0);
    return comm->next_lock_id++;
}

static void open_lock(lmx_lock *lock, lmx_comm *comm, const lmx_handle_kind *kind)
{
    static int unnamed;
    lock->id = next_id(comm);
    lock->handle = lmx_handle_new(lock, kind);
    if (lock->spec.name[0])
        snprintf(lock->label, sizeof lock->label, "%s \"%s\"", kind->name, lock->spec.name);
    else
        snprintf(lock->label, sizeof lock->label, "%s #%d", kind->name, ++unnamed);
    lmx_lock_open(lock, comm);
    LMX_TELL_OBSERVERS(created, (lock));
}

void *lmx_lock_create(lmx_call *call, MPI_Comm original, const char *spec,
                      const lmx_handle_kind *kind, lmx_family family, int units)
{
    lmx_comm *comm = open_comm(call, original);
    if (!comm)
        return NULL;
    lmx_lock *lock = lmx_allocate(1, sizeof *lock);
    bool prepared = prepare(call, &lock->spec, spec, family, units, comm->view.size);
    if (agree_on_spec(call, comm, &lock->spec) && prepared)
        lock->backend = new_backend(call, comm, &lock->port, &lock->spec);
    if (!lock->backend) {
        if (prepared && lock->spec.progress == LMX_PROGRESS_THREAD)
            lmx_helper_release();
        free(lock);
        lmx_comm_close_if_unused(comm);
        return NULL;
    }
    open_lock(lock, comm, kind);
    lmx_comm_barrier(comm); /* no message may be sent before every rank can take it */
    if (!lmx_call_comm_works(call, comm)) {
        lmx_lock_destroy(lock);
        return NULL;
    }
    lmx_lock_start(lock);
    return lmx_public_handle(lock->handle);
}
