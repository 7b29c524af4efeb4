#include "mpi/lock/create.h"

#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/agree.h"
#include "mpi/lock/algorithm_backend.h"
#include "mpi/lock/cohort_backend.h"
#include "mpi/lock/finalize.h"
#include "mpi/lock/free.h"
#include "mpi/lock/observer.h"
#include "mpi/lock/settings.h"
#include "mpi/lock/survival.h"
#include "mpi/transport/job.h"
#include "mpi/transport/launch.h"
#include "mpi/transport/process.h"

#include <stdio.h>

#ifdef OPEN_MPI
#define DEFAULT_LEVEL "OMPI_MPI_THREAD_LEVEL=3"
#else
#define DEFAULT_LEVEL "MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE"
#endif

enum { IDS_A_BLOCK = 1 << 24 };
/* Enough to finish one lock, to grow the tables that list them all, and to undo the work. */
enum { SPARE_BYTES = 4 << 20, SPARE_BYTES_A_HANDLE = 96 };

static long long unnamed; /* locks so far */

/* An MPI call on the program's own communicator has already been to its error handler. */
static bool check_own_call(lmx_call *call, int result, const char *doing)
{
    call->handled = !lmx_call_check_mpi(call, result, doing);
    return !call->handled;
}

static lmx_comm *open_side(lmx_call *call, MPI_Comm original, bool survives)
{
    lmx_comm *comm;
    return check_own_call(call, lmx_comm_open(original, survives, &comm),
                          "duplicating the communicator (has the program used them all up?)")
               ? comm
               : NULL;
}

/* Either side of it will do to agree on the spec. */
static lmx_comm *open_comm(lmx_call *call, MPI_Comm original)
{
    int inter;
    lmx_error error;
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
    lmx_watch_forks();
    lmx_watch_thread_ends();
    return lmx_comm_find(original) ? lmx_comm_find(original) : open_side(call, original, false);
}

static bool retain_helper(lmx_call *call)
{
    if (lmx_engine.thread_level < MPI_THREAD_MULTIPLE && !lmx_world_is_up())
        return lmx_call_fail(
            call, LMX_ERR_THREADS,
            "the helper thread, which answers while this rank is busy, needs "
            "MPI_THREAD_MULTIPLE; set \"thread_level\" to that in the info for C's "
            "MPI_Session_init, or do without the helper by progress=manual");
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
static bool prepare(lmx_call *call, lmx_spec *spec, const char *text, lmx_lock_order order,
                    int size)
{
    lmx_error error;
    if (call->code)
        return false;
    if (!lmx_settle_spec(spec, text, order.family, order.units, size, &error) ||
        !configure_observers(&error))
        return lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    return lmx_call_has_handles_to_spare(call, order.count) &&
           (spec->progress == LMX_PROGRESS_MANUAL || retain_helper(call));
}

static bool agree_on_spec(lmx_call *call, lmx_comm *comm, const lmx_spec *spec, int count)
{
    lmx_text terms = {0};
    lmx_text_printf(&terms, count > 1 ? "creates %d of \"" : "creates \"", count);
    if (!call->code) {
        lmx_spec_format(spec, &terms);
        lmx_text_printf(&terms, "%s%s%s%s\"", spec->survive ? " survive=yes" : "",
                        spec->layout == LMX_LAYOUT_RANK ? " layout=rank" : "",
                        spec->name[0] ? " name=" : "", spec->name);
    }
    bool agreed = lmx_agree(call, comm, terms.at, NULL);
    lmx_text_free(&terms);
    return agreed;
}

/* Where this rank stands in the algorithm; or for a cohort, its node. */
typedef struct {
    lmx_position position;
    bool owns_links;
} standpoint;

/* Collective. It may block, since the ranks have just agreed, and so are all here. */
static bool find_standpoint(lmx_call *call, lmx_comm *comm, const lmx_spec *spec, standpoint *found)
{
    lmx_shape shape = spec->algorithm->shape;
    int kind = lmx_spec_kind(spec);
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE &&
        !lmx_call_check_mpi(call, lmx_comm_allow_broadcasts(comm),
                            "making a communicator for each rank's broadcasts"))
        return false;
    if (spec->batch &&
        !lmx_call_check_mpi(call, lmx_comm_find_nodes(comm), "finding each rank's node"))
        return false;
    if (!spec->batch && spec->layout == LMX_LAYOUT_HARDWARE && lmx_places_matter(shape, kind))
        return lmx_call_check_mpi(call, lmx_comm_place(comm, shape, kind, &found->position),
                                  "finding each rank's node (try layout=rank)");
    *found = (standpoint){
        spec->batch ? lmx_position_of(comm->nodes.own, comm->nodes.count, shape, kind, NULL)
                    : lmx_position_of(comm->rank, comm->size, shape, kind, NULL),
        true};
    return true;
}

/* Collective. Ids come in blocks. A block's number comes from the world rank of the communicator's
 * first rank, and a count kept there. */
static void reserve_ids(lmx_comm *comm, int count)
{
    static int64_t blocks_led;
    if (comm->lock_ids_left >= count)
        return;
    int64_t own = blocks_led * lmx_world_size() + lmx_world_rank(), block = own;
    lmx_comm_share(comm, &block, sizeof block);
    blocks_led += block == own;
    comm->next_lock_id = IDS_A_BLOCK * block;
    comm->lock_ids_left = IDS_A_BLOCK;
}

/* Of many locks, each has its number in its name, and the next rank as its first holder. */
static lmx_lock *open_lock(lmx_comm *comm, const lmx_spec *spec, lmx_position position,
                           lmx_lock_order order, int index)
{
    lmx_lock *lock = lmx_allocate(1, sizeof *lock);
    int first = spec->first == LMX_UNSET && order.count > 1 ? index % comm->size : spec->first;
    if (first != LMX_UNSET)
        position.first = spec->batch ? comm->nodes.of_rank[first] : first;
    lock->spec = *spec;
    if (order.count > 1 && spec->name[0])
        snprintf(lock->spec.name, sizeof lock->spec.name, "%.50s[%d]", spec->name, index);
    lock->backend = spec->batch ? lmx_cohort_backend_new(&lock->port, &comm->nodes, spec, position)
                                : lmx_algorithm_backend_new(&lock->port, spec, position);
    lock->id = comm->next_lock_id + index;
    lock->number = comm->locks_made + index + 1;
    lock->handle = lmx_handle_new(lock, order.kind);
    if (lock->spec.name[0])
        snprintf(lock->label, sizeof lock->label, "%s \"%s\"", order.kind->name, lock->spec.name);
    else
        snprintf(lock->label, sizeof lock->label, "%s #%lld", order.kind->name,
                 unnamed + index + 1);
    lmx_lock_open(lock, comm);
    if (spec->survive)
        lmx_survival_add(lock);
    if (spec->progress == LMX_PROGRESS_THREAD)
        lmx_helper_retain();
    return lock;
}

static bool give_pages(lmx_call *call, lmx_comm *comm, lmx_lock *const *locks, int count)
{
    lmx_error error;
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += lmx_cohort_page_size(locks[i]->backend);
    lmx_engine_before_blocking();
    lmx_shared_memory *memory = lmx_shared_memory_new(&comm->nodes, comm->duplicate, bytes, &error);
    lmx_engine_after_blocking();
    if (!memory)
        return lmx_call_fail(call, LMX_ERR_MEMORY, "%s", error.text);
    for (int i = count; i-- > 0;)
        lmx_cohort_set_page(locks[i]->backend, memory,
                            bytes -= lmx_cohort_page_size(locks[i]->backend));
    lmx_shared_memory_release(memory);
    return true;
}

/* Returns how many have fitted in memory. */
static int open_each(lmx_comm *comm, const lmx_spec *spec, lmx_position position,
                     lmx_lock_order order, lmx_lock ***locks)
{
    int opened = 0;
    bool is_many = order.count > 1;
    if (is_many)
        lmx_keep_spare_memory(SPARE_BYTES +
                              SPARE_BYTES_A_HANDLE * (size_t)(lmx_handle_count() + order.count));
    if (is_many && !lmx_has_spare_memory())
        return 0;
    *locks = lmx_allocate((size_t)order.count, sizeof(lmx_lock *));
    for (; opened < order.count && (!is_many || lmx_has_spare_memory()); opened++)
        (*locks)[opened] = open_lock(comm, spec, position, order, opened);
    lmx_keep_spare_memory(0);
    return opened;
}

/* Collective. */
static bool all_have_fitted(lmx_call *call, lmx_comm *comm, int opened, int count)
{
    if (opened < count)
        lmx_call_fail(call, LMX_ERR_MEMORY, "rank %d has memory for only %d of the %d locks",
                      comm->rank, opened, count);
    return count == 1 || lmx_agree(call, comm, "has made its locks", NULL);
}

static void open_locks(lmx_call *call, lmx_comm *comm, const lmx_spec *spec, lmx_position position,
                       lmx_lock_order order)
{
    lmx_lock **locks = NULL;
    reserve_ids(comm, order.count);
    int opened = open_each(comm, spec, position, order, &locks);
    bool works = all_have_fitted(call, comm, opened, order.count) &&
                 (!spec->batch || give_pages(call, comm, locks, opened));
    if (works) {
        comm->locks_made += opened;
        comm->next_lock_id += opened;
        comm->lock_ids_left -= opened;
        unnamed += spec->name[0] ? 0 : opened;
    }
    for (int i = 0; works && i < opened; i++)
        LMX_TELL_OBSERVERS(created, (locks[i]));
    lmx_comm_barrier(comm); /* no message may be sent before every rank can take it */
    works = works && lmx_call_comm_works(call, comm);
    for (int i = 0; works && i < opened; i++) {
        void *handle = lmx_public_handle(locks[i]->handle);
        memcpy((void **)order.handles + i, &handle, sizeof handle);
        lmx_lock_start(locks[i]);
    }
    /* Backwards, so that the next ports get the same numbers on every rank, however far it got. */
    while (!works && opened)
        lmx_lock_discard(locks[--opened]);
    free(locks);
    if (!works)
        lmx_comm_close_if_unused(comm);
}

void lmx_locks_create(lmx_call *call, MPI_Comm original, const char *text, lmx_lock_order order)
{
    lmx_spec spec = {0};
    standpoint own = {0};
    if (order.count)
        memset(order.handles, 0, (size_t)order.count * sizeof(void *));
    lmx_comm *comm = open_comm(call, original);
    if (!comm)
        return;
    bool prepared = prepare(call, &spec, text, order, comm->size);
    bool agreed = agree_on_spec(call, comm, &spec, order.count) && prepared;
    if (agreed && spec.survive != lmx_comm_survives(comm)) {
        lmx_comm_close_if_unused(comm);
        comm = open_side(call, original, spec.survive);
    }
    if (agreed && comm && find_standpoint(call, comm, &spec, &own))
        open_locks(call, comm, &spec, own.position, order);
    else if (comm)
        lmx_comm_close_if_unused(comm);
    if (prepared && spec.progress == LMX_PROGRESS_THREAD)
        lmx_helper_release();
    if (own.owns_links)
        free((void *)own.position.links.ranks);
}
