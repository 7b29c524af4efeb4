#include "mpi/lock/update.h"

#include <assert.h>

static bool may_ask(const lmx_lock *lock, lmx_request request)
{
    return !lmx_lock_is_held(lock) ||
           (lmx_lock_offers(lock, LMX_SHARES) &&
            !lmx_conflict(lmx_family_of(&lock->base), lock->queue->grant.request, request));
}

/* A try may queue behind other tries, which are soon over, but not behind a thread that waits.
 * Returns the first waiter that is still to be served. */
static lmx_turn *refuse_hopeless_tries(lmx_lock *lock, const lmx_status *status)
{
    lmx_turn *first = NULL;
    bool is_behind_a_wait = false;
    for (lmx_turn *turn = lmx_first_waiter(lock); turn; turn = turn->next) {
        lmx_request request = turn->grant.request;
        bool is_over =
            turn->is_asked && status->phase != LMX_WAITING && status->held == lock->base.claimed;
        if (request.trying)
            turn->is_refused |=
                is_behind_a_wait || (!first && (is_over || !may_ask(lock, request)));
        is_behind_a_wait |= !request.trying;
        first = first || turn->is_refused ? first : turn;
    }
    return first;
}

/* A request that a thread has given up may do for the next. But a try needs one that is `trying`.
 */
static bool is_for(const lmx_turn *turn, const lmx_status *status, int granted)
{
    lmx_request open = status->asked;
    open.units = granted ? granted : open.units;
    return turn && lmx_same_request(turn->grant.request, open) &&
           (granted || turn->is_asked || !turn->grant.request.trying);
}

/* Makes one move, and returns false if there is none to make. */
static bool move(lmx_lock *lock, const lmx_status *status, lmx_turn *first)
{
    lmx_backend *backend = LMX_BACKEND(lock);
    int granted = status->held - lock->base.claimed;
    assert(granted >= 0 && !(granted && status->phase == LMX_WAITING));
    if (!granted && status->phase != LMX_WAITING) {
        if (!first || !may_ask(lock, first->grant.request))
            return false;
        first->is_asked = true;
        LMX_DO(request, backend, &lock->base, first->grant.request);
    } else if (is_for(first, status, granted)) {
        first->is_asked = true;
        return false;
    } else if (granted) {
        lmx_grant unwanted = {status->asked};
        unwanted.request.units = granted;
        LMX_DO(take, backend, &lock->base, &unwanted);
        LMX_DO(release, backend, &lock->base, &unwanted);
    } else {
        LMX_DO(cancel, backend, &lock->base);
    }
    return true;
}

static void note(lmx_lock *lock, const lmx_status *status)
{
    lock->is_asking = status->phase == LMX_WAITING;
    lock->lingers = status->lingers;
    lock->is_busy = status->is_busy;
    lock->stays_on_node = status->stays_on_node;
    lock->has_grant = status->held > lock->base.claimed;
}

void lmx_lock_note_status(lmx_lock *lock)
{
    lmx_status status = lmx_look(LMX_BACKEND(lock), &lock->base);
    note(lock, &status);
}

void lmx_lock_update(lmx_lock *lock)
{
    lmx_status status;
    lmx_turn *first = NULL;
    do {
        LMX_DO(look, LMX_BACKEND(lock), &lock->base, &status);
        first = lock->queue && !status.is_busy ? refuse_hopeless_tries(lock, &status) : NULL;
    } while (!status.is_busy && move(lock, &status, first));
    note(lock, &status);
    /* A thread that was refused has yet to leave the queue, and then updates it again. */
    lock->is_ready =
        lock->has_grant && !status.is_delayed && first && first == lmx_first_waiter(lock);
}
