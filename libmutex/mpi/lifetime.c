/* Creating and freeing locks. */
#include "core/registry.h"
#include "layout/quorums.h"
#include "mpi/launch.h"
#include "mpi/placement.h"
#include "mpi/stall.h"
#include "mpi/tracing.h"

#include <stdio.h>

/* ---- Creating ---- */

static bool check_comm(lmx_call *call, MPI_Comm comm)
{
    int inter;
    if (!lmx_call_has_mpi(call))
        return false;
    if (comm == MPI_COMM_NULL)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                             "the communicator is MPI_COMM_NULL; only its members make this call");
    call->comm = comm;
    MPI_Comm_test_inter(comm, &inter);
    if (inter)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                             "this is an intercommunicator; use MPI_Intercomm_merge first");
    lmx_error error;
    if (!lmx_launch_is_sound(&error))
        return lmx_call_fail(call, LMX_ERR_MPI, "%s", error.text);
    /* The other ranks hear of a bad value once there is a team. */
    if (!lmx_blocking_configure(&error))
        lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    return true;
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
        return lmx_fail(error, "the spec says units=%d, but the argument is %d", spec->units,
                        units);
    spec->units = units;
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE && size > LMX_MOST_COLLECTIVE_RANKS)
        return lmx_fail(error, "broadcast=collective is for at most %d ranks; leave it out",
                        LMX_MOST_COLLECTIVE_RANKS);
    return lmx_quorums_fit(spec->quorums, size, error);
}

static bool retain_helper(lmx_call *call)
{
    int level;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        return lmx_call_fail(
            call, LMX_ERR_THREADS,
            "the helper thread, which answers while this rank is busy, needs MPI_THREAD_MULTIPLE; "
            "call MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided), or with Open MPI "
            "set OMPI_MPI_THREAD_LEVEL=3, or do without the helper by progress=manual");
    int failure = lmx_helper_retain();
    return !failure || lmx_call_fail(call, LMX_ERR_THREADS,
                                     "the helper thread cannot start (%s); try progress=manual",
                                     strerror(failure));
}

/* This rank's own checks. If they pass, the lock has a share in the helper that it wants. */
static bool prepare(lmx_call *call, lmx_spec *spec, const char *text, int units, int size)
{
    lmx_family family = units == LMX_UNSET ? LMX_MUTEX : LMX_SEMAPHORE;
    lmx_error error;
    if (call->code)
        return false;
    if (!parse_spec(spec, text ? text : "", family, &error) ||
        !check_spec(spec, family, units, size, &error) || !lmx_stall_configure(&error))
        return lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    return lmx_call_has_handle_to_spare(call) &&
           (spec->progress == LMX_PROGRESS_MANUAL || retain_helper(call));
}

static bool agree_on_spec(lmx_call *call, lmx_team *team, const lmx_spec *spec)
{
    lmx_text terms = {0};
    lmx_text_add(&terms, "creates \"");
    if (!call->code) {
        lmx_spec_format(spec, &terms);
        lmx_text_printf(&terms, "%s%s%s\"", spec->layout == LMX_LAYOUT_RANK ? " layout=rank" : "",
                        spec->name[0] ? " name=" : "", spec->name);
    }
    bool agreed = lmx_team_agree(team, call, terms.at);
    lmx_text_free(&terms);
    return agreed;
}

static void abort_on_fault(const lmx_node *node, const char *what)
{
    lmx_warn("the algorithm %s broke the rules: %s", node->algorithm->name, what);
    lmx_abort_job();
}

/* Collective. It may block, since the ranks have just agreed, and so are all here. */
static lmx_position placed_position(lmx_team *team, lmx_shape shape, int kind)
{
    lmx_position *known = &team->placed[shape == LMX_TREE   ? kind
                                        : shape == LMX_RING ? LMX_PLACED_RING
                                                            : LMX_PLACED_GRID];
    if (!known->size) {
        lmx_engine_leave();
        lmx_place *places = lmx_places_gather(team->comm);
        lmx_engine_enter();
        *known = lmx_position_of(team->rank, team->size, shape, kind, places);
        free(places);
    }
    return *known;
}

static void open_node(lmx_lock *lock)
{
    lmx_team *team = lock->team;
    lmx_shape shape = lock->spec.algorithm->shape;
    int kind = lmx_spec_kind(&lock->spec);
    if (lock->spec.layout == LMX_LAYOUT_HARDWARE && lmx_places_matter(shape, kind)) {
        lmx_node_open(&lock->node, &lock->spec, placed_position(team, shape, kind));
    } else {
        lmx_position position = lmx_position_of(team->rank, team->size, shape, kind, NULL);
        lmx_node_open(&lock->node, &lock->spec, position);
        free((void *)position.links.ranks);
    }
    lock->node.clock = &lmx_process_clock;
    lock->node.transmit = lmx_lock_transmit;
    lock->node.driver = lock;
    lmx_on_fault = abort_on_fault;
}

/* Every rank picks the same slot, since all create and free in the same order. */
static void enlist(lmx_lock *lock)
{
    static int unnamed;
    lmx_team *team = lock->team;
    bool full = (size_t)team->lock_count++ == team->locks.count;
    if (full)
        LMX_PUSH(team->locks, NULL);
    lock->slot = full ? (uint32_t)team->locks.count - 1 : 0;
    while (team->locks.at[lock->slot])
        lock->slot++;
    team->locks.at[lock->slot] = lock;
    lock->id = team->next_lock_id++;
    bool is_mutex = lock->spec.algorithm->family == LMX_MUTEX;
    lock->handle = lmx_handle_new(lock, is_mutex ? LMX_MUTEX_HANDLE : LMX_SEM_HANDLE);
    const char *family = lmx_families[lock->spec.algorithm->family].name;
    if (lock->spec.name[0])
        snprintf(lock->label, sizeof lock->label, "%s \"%s\"", family, lock->spec.name);
    else
        snprintf(lock->label, sizeof lock->label, "%s #%d", family, ++unnamed);
}

void *lmx_lock_create(lmx_call *call, MPI_Comm comm, const char *text, int units)
{
    if (!check_comm(call, comm))
        return NULL;
    lmx_watch_finalize();
    lmx_team *team = lmx_team_join(comm);
    lmx_spec spec;
    bool prepared = prepare(call, &spec, text, units, team->size);
    if (!agree_on_spec(call, team, &spec) || !prepared) {
        if (prepared && spec.progress == LMX_PROGRESS_THREAD)
            lmx_helper_release();
        lmx_team_leave_if_empty(team);
        return NULL;
    }
    if (spec.broadcast == LMX_BROADCAST_COLLECTIVE) {
        lmx_engine_leave();
        MPI_Comm *roots = lmx_channel_prepare_broadcasts(team->channel);
        lmx_engine_enter();
        lmx_channel_start_broadcasts(team->channel, roots);
    }
    lmx_lock *lock = lmx_allocate(1, sizeof *lock);
    lock->team = team;
    lock->spec = spec;
    lock->creator = pthread_self();
    open_node(lock);
    enlist(lock);
    lmx_trace_lock(lock);
    lmx_team_barrier(team); /* no message may be sent before every rank can take it */
    lmx_lock_start(lock);
    return lmx_public_handle(lock->handle);
}

bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action)
{
    lmx_error terms;
    lmx_error_set(&terms, "%s the communicator's lock number %d", action,
                  (int)(lock->id % LMX_LOCK_IDS_A_TEAM) + 1);
    if (lock->spec.name[0])
        lmx_error_append(&terms, " (%s)", lock->spec.name);
    return lmx_team_agree(lock->team, call, terms.text);
}

lmx_lock *lmx_next_lock(const lmx_lock *lock)
{
    size_t slot = lock ? lock->slot + 1 : 0;
    for (const lmx_team *team = lock ? lock->team : lmx_teams; team; team = team->next, slot = 0)
        for (; slot < team->locks.count; slot++)
            if (team->locks.at[slot])
                return team->locks.at[slot];
    return NULL;
}

/* ---- Freeing ---- */

static void destroy(lmx_lock *lock)
{
    lmx_team *team = lock->team;
    team->locks.at[lock->slot] = NULL;
    team->lock_count--;
    lmx_handle_free(lock->handle);
    if (lock->spec.progress == LMX_PROGRESS_THREAD)
        lmx_helper_release();
    lmx_trace_forget(lock);
    lmx_conditions_free(lock);
    lmx_guard_free(&lock->guard);
    lmx_node_close(&lock->node);
    free(lock->claims.at);
    free(lock);
    lmx_team_leave_if_empty(team);
}

bool lmx_lock_free(lmx_call *call, lmx_lock *lock)
{
    if (!lock)
        return false;
    if (lock->taken)
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             lock->label);
    if (lock->conditions.asleep.count || lock->claims.count > 1 ||
        (lock->claims.count && !pthread_equal(lock->claims.at[0].thread, pthread_self())))
        return lmx_call_fail(call, LMX_ERR_HELD,
                             "another thread of this rank wants %s; let it finish first",
                             lock->label);
    lock->closing = true;
    lock->claims.count = 0;
    lmx_lock_follow_claims(lock);
    lmx_waiter waiter = {.deadline = LMX_NEVER};
    while (lock->node.self.phase != LMX_IDLE && lmx_engine_wait(&waiter))
        lmx_stall_check(&waiter, lock->label);

    lmx_lookout_leave(lock->team);
    lock->closing = lmx_lock_agree(call, lock, "frees");
    if (!lock->closing)
        return false;
    /* Once the handlers stop nothing more is sent, so a sum of zero means that all has arrived. */
    lock->stopped = true;
    while (lmx_team_sum(lock->team, lock->unreceived) != 0)
        lmx_engine_drain();
    destroy(lock);
    return true;
}
