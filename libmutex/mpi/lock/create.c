#include "mpi/lock/create.h"

#include "mpi/backend/lock_trace.h"
#include "mpi/backend/ways.h"
#include "mpi/call/agree.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/finalize.h"
#include "mpi/lock/reporting.h"
#include "mpi/lock/set.h"
#include "mpi/lock/settings.h"
#include "mpi/report/gather.h"
#include "mpi/report/output.h"
#include "mpi/transport/job.h"
#include "mpi/transport/launch.h"
#include "mpi/transport/process.h"

/* What the tables that list all locks may need as they grow. */
enum { TABLE_BYTES_A_LOCK = 64 };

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

/* This rank's own checks. */
static void prepare(lmx_call *call, lmx_spec *spec, const char *text, lmx_lock_order order,
                    int size)
{
    lmx_error error;
    if (call->code)
        return;
    if (!lmx_settle_spec(spec, text, order.family, order.units, size, &error))
        lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    else
        lmx_call_has_handles_to_spare(call, lmx_families[order.family].has_ranges ? LMX_LANES
                                                                                  : order.count);
}

static bool agree_on_spec(lmx_call *call, lmx_comm *comm, const lmx_spec *spec, int count,
                          int64_t *muteness)
{
    lmx_text terms = {0};
    *muteness = lmx_muteness(spec);
    lmx_text_printf(&terms, count > 1 ? "creates %d of \"" : "creates \"", count);
    if (!call->code) {
        lmx_spec_format(spec, &terms);
        lmx_text_printf(&terms, "%s%s%s%s\"", spec->survive ? " survive=yes" : "",
                        spec->layout == LMX_LAYOUT_RANK ? " layout=rank" : "",
                        spec->name[0] ? " name=" : "", spec->name);
    }
    bool agreed = lmx_agree(call, comm, terms.at, muteness);
    lmx_text_free(&terms);
    return agreed;
}

static void fail_for_memory(lmx_call *call, const lmx_comm *comm, int count)
{
    if (!call->code)
        lmx_call_fail(call, LMX_ERR_MEMORY, "rank %d has memory for only a part of the %d locks",
                      comm->rank, count);
}

/* Collective, even once the call has failed. A rank that has no memory for the set still takes
 * part, with a stand-in that has no locks. */
static lmx_lock_set *open_set(lmx_call *call, lmx_comm *comm, const lmx_lock_set *model,
                              const lmx_handle_kind *kind)
{
    lmx_error error;
    lmx_lock_set *set = lmx_lock_set_new(model, comm);
    if (!set) {
        fail_for_memory(call, comm, model->base.created_with);
        set = lmx_allocate(1, sizeof *set);
        *set = *model;
        set->base.ports.comm = comm;
    }
    int code = lmx_stack_open(&set->base, &error);
    if (code == LMX_ERR_MEMORY && set->base.count > 1)
        fail_for_memory(call, comm, model->base.created_with);
    if (code && !call->code)
        lmx_call_fail(call, code, "%s", error.text);
    if (set->base.count > 1 &&
        !lmx_has_memory_for(TABLE_BYTES_A_LOCK * (size_t)(lmx_handle_count() + set->base.count)))
        fail_for_memory(call, comm, model->base.created_with);
    if (call->code)
        return set;
    if (lmx_way_needs(set->base.way) & LMX_NEEDS_ANSWERS &&
        set->base.spec.progress == LMX_PROGRESS_THREAD) {
        int failure = lmx_helper_retain();
        set->has_helper = !failure;
        if (failure)
            lmx_call_fail(call, LMX_ERR_THREADS, "the helper thread cannot start (%s)",
                          strerror(failure));
    }
    lmx_lock_set_open(set, kind);
    return set;
}

/* Backwards, so that the next ports get the same numbers on every rank, however far it has got. */
static void discard(lmx_lock_set *set)
{
    int count = set->open_locks;
    if (!count)
        lmx_lock_set_free(set);
    while (count--)
        lmx_lock_close(&set->locks[count]);
}

static void start_tracing(lmx_lock_set *set)
{
    if (!lmx_start_tracing())
        return;
    for (int i = 0; i < (set->base.has_lanes ? 1 : set->base.count); i++) {
        lmx_instance *lock = &set->locks[i].base;
        lmx_lock_trace_open(lock);
        if (lmx_trace_of(lock))
            LMX_DO(declare, set->base.backend, lock);
    }
    if (set->base.spec.way != LMX_ANY_WAY || set->base.first_index || set->base.ports.comm->rank)
        return;
    lmx_text how = {0};
    lmx_way_explain(&set->base, &how);
    lmx_trace_note(&set->locks->base, "the lock works by %s", how.at);
    lmx_text_free(&how);
}

static void hand_out(lmx_lock_set *set, void **handles)
{
    for (int i = 0; i < set->base.count; i++) {
        void *handle = lmx_public_handle(set->locks[i].handle);
        if (!set->base.has_lanes || i == 0)
            memcpy(handles + set->base.first_index + i, &handle, sizeof handle);
        lmx_lock_start(&set->locks[i]);
    }
}

/* Each lock that survives deaths starts again in its own time, and so shares nothing. */
static void open_locks(lmx_call *call, lmx_comm *comm, lmx_lock_set model, lmx_lock_order order)
{
    lmx_comm_reserve_ids(comm, order.count);
    model.base.has_lanes = lmx_families[order.family].has_ranges;
    model.base.count = model.base.has_lanes ? LMX_LANES : model.base.spec.survive ? 1 : order.count;
    model.base.instance_size = sizeof(lmx_lock);
    model.base.created_with = order.count;
    model.base.kind = order.kind->name;
    model.base.first_id = comm->ids.next;
    model.creator = lmx_this_thread.id;
    model.largest_request = lmx_spec_largest_request(&model.base.spec);
    LMX_ARRAY(lmx_lock_set *) sets = {0};
    for (; model.base.first_index < order.count; model.base.first_index += model.base.count)
        LMX_PUSH(sets, open_set(call, comm, &model, order.kind));
    /* A lock must be in the trace before it gets a message, and none may be sent before every rank
     * can take it. So only a traced lock needs both. A report shares the flag, so that no lock
     * pays for a collective call without one. */
    int64_t is_watched = lmx_trace_journal() || lmx_report_target();
    if (lmx_agree(call, comm, "has made its locks", &is_watched)) {
        comm->ids.next += order.count;
        comm->ids.left -= order.count;
        for (size_t i = 0; is_watched && i < sets.count; i++)
            start_tracing(sets.at[i]);
        if (is_watched)
            lmx_report_meet(comm); /* which is a barrier too */
    }
    bool works = !call->code && lmx_call_comm_works(call, comm);
    if (works)
        lmx_reporting_open(sets.at, sets.count);
    for (size_t i = 0; i < sets.count; i++)
        works ? hand_out(sets.at[i], order.handles) : discard(sets.at[sets.count - 1 - i]);
    free(sets.at);
}

void lmx_locks_create(lmx_call *call, MPI_Comm original, const char *text, lmx_lock_order order)
{
    lmx_lock_set model = {0};
    const lmx_spec *spec = &model.base.spec;
    int64_t muteness;
    lmx_error error;
    if (order.count)
        memset(order.handles, 0, (size_t)order.count * sizeof(void *));
    lmx_comm *comm = open_comm(call, original);
    if (!comm)
        return;
    prepare(call, &model.base.spec, text, order, comm->size);
    if (!call->code && comm->rank == 0 && !lmx_report_can_be_written(&error))
        lmx_call_fail(call, LMX_ERR_SPEC, "%s", error.text);
    if (agree_on_spec(call, comm, spec, order.count, &muteness)) {
        if (!spec->survive && lmx_comm_survives(comm))
            comm = open_side(call, original, false);
        int code = comm ? lmx_way_choose(&model.base, comm, muteness, &error) : LMX_OK;
        if (code) {
            lmx_call_fail(call, code, "%s", error.text);
            call->told_elsewhere = comm->rank != 0;
        }
    }
    if (!call->code && spec->survive && !lmx_comm_survives(comm)) {
        lmx_comm_close_if_unused(comm);
        comm = open_side(call, original, true);
    }
    if (!call->code)
        open_locks(call, comm, model, order);
    if (call->code && comm)
        lmx_comm_close_if_unused(comm);
}
