/* LMX_STALL: a rank that has waited long says for what and for whom, on stderr. */
#include "mpi/backend/ways.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/roll_call.h"
#include "mpi/lock/set.h"
#include "mpi/transport/job.h"

#include <assert.h>

/* Shorter waits are ordinary, and would fill the screen. */
#define LEAST_PATIENCE (10 * LMX_MILLISECOND)
/* Without a helper thread, a rank that sits in MPI stops all who need its answer. */
#define UNASKED_PATIENCE (2 * LMX_SECOND)
/* How long the others get to answer. */
#define SHORTEST_ROLL_CALL (100 * LMX_MILLISECOND)
#define LONGEST_ROLL_CALL LMX_SECOND

static lmx_nanoseconds patience = LMX_NEVER;

static bool configure(lmx_error *error)
{
    const char *text = lmx_environment("LMX_STALL");
    char *end = "";
    double seconds = text ? strtod(text, &end) : 0;
    if (*end || !(seconds >= 0))
        return lmx_fail(error, "LMX_STALL is a number of seconds, such as 5, not \"%.64s\"", text);
    patience = seconds > 0 ? lmx_duration(seconds) : LMX_NEVER;
    patience = patience < LEAST_PATIENCE ? LEAST_PATIENCE : patience;
    return true;
}

static void tell_wanted(const lmx_waiter *waiter, lmx_text *text)
{
    lmx_lock *lock = (lmx_lock *)waiter->port;
    if (waiter->kind != LMX_FOR_LOCK) {
        lmx_text_add(text, waiter->condition ? waiter->condition
                                             : "other ranks, in a collective call or lmx_wait");
        return;
    }
    assert(lock);
    if (lmx_lock_is_held(lock) && !lock->is_asking && !lmx_turn_has_grant(lock, lmx_own_turn(lock)))
        lmx_text_add(text, "another thread of this rank to release ");
    else
        LMX_TELL(tell_delay, LMX_BACKEND(lock), &lock->base, text);
    lmx_text_add(text, LMX_LABEL(lock));
}

static void tell_held(const lmx_waiter *waiter, lmx_text *text)
{
    LMX_EACH_LOCK (lock) {
        int held = lock->base.claimed;
        if (lock->has_grant && lmx_first_waiter(lock))
            held += lmx_first_waiter(lock)->grant.request.units;
        if (!held ||
            (waiter->kind == LMX_FOR_LOCK && &lock->base.port == waiter->port && !lock->is_asking))
            continue;
        lmx_text_separate(text, ", ");
        if (lmx_lock_spec(lock)->units > 1)
            lmx_text_printf(text, "%d of ", held);
        lmx_text_printf(text, "%s%s", LMX_LABEL(lock),
                        lmx_lock_is_held(lock) ? "" : " (requested, and kept for it)");
    }
}

static bool answers_by_hand(const lmx_lock *lock)
{
    return lmx_lock_spec(lock)->progress == LMX_PROGRESS_MANUAL &&
           lmx_way_needs(lmx_set_of(&lock->base)->way) & LMX_NEEDS_ANSWERS;
}

static void tell_others(const lmx_roll_call *roll_call, const lmx_lock *lock, lmx_text *text)
{
    lmx_text holders = {0}, silent = {0};
    int holding = lmx_roll_call_name(roll_call, LMX_HOLDS, &holders);
    int absent = lmx_roll_call_name(roll_call, LMX_SILENT, &silent);
    if (holding)
        lmx_text_printf(text, "; %s hold%s %s", holders.at, holding > 1 ? "" : "s",
                        LMX_LABEL(lock));
    if (absent && lmx_way_needs(lmx_set_of(&lock->base)->way) & LMX_NEEDS_ANSWERS)
        lmx_text_printf(text, "; %s answer%s nobody", silent.at, absent > 1 ? "" : "s");
    else if (absent && !holding)
        lmx_text_printf(text, "; the holder is outside libmutex, and so is %s%s",
                        absent > 1 ? "one of " : "", silent.at);
    if (absent && answers_by_hand(lock))
        lmx_text_add(text, ". With progress=manual, a rank answers only while it is in a call to "
                           "libmutex, and not in MPI's own calls: use lmx_progress, lmx_wait and "
                           "lmx_barrier, or free the lock first");
    lmx_text_free(&holders);
    lmx_text_free(&silent);
}

static void complain(const lmx_waiter *waiter, lmx_nanoseconds waited)
{
    lmx_text wanted = {0}, held = {0};
    tell_wanted(waiter, &wanted);
    tell_held(waiter, &held);
    lmx_text_add(&held, held.count ? "" : "nothing");
    if (waiter->roll_call)
        tell_others(waiter->roll_call, (const lmx_lock *)waiter->port, &held);
    lmx_warn("has waited %g s for %s, and holds %s", (double)waited / LMX_SECOND, wanted.at,
             held.at);
    lmx_text_free(&wanted);
    lmx_text_free(&held);
}

static void end_roll_call(lmx_waiter *waiter)
{
    if (waiter->roll_call)
        lmx_roll_call_end(waiter->roll_call);
    waiter->roll_call = NULL;
}

static bool has_silent_rank(const lmx_roll_call *roll_call)
{
    return roll_call && !lmx_roll_call_is_over(roll_call, LMX_NEVER);
}

/* It speaks again each time that the wait has doubled. Without LMX_STALL it speaks only of a silent
 * rank, and only if the wait is longer than any that it has spoken of. */
static void lasts(lmx_waiter *waiter)
{
    static int unasked_complaints;
    lmx_lock *lock = waiter->kind == LMX_FOR_LOCK ? (lmx_lock *)waiter->port : NULL;
    bool is_unasked = patience == LMX_NEVER;
    if (is_unasked && (!lock || !answers_by_hand(lock)))
        return;
    lmx_nanoseconds first = is_unasked ? UNASKED_PATIENCE : patience;
    if (waiter->complaints < unasked_complaints)
        waiter->complaints = unasked_complaints;
    if (waiter->waited >> waiter->complaints < first)
        return;
    if (lock && !waiter->roll_call)
        waiter->roll_call = lmx_roll_call_begin(lock);
    lmx_nanoseconds allowed = first / 2 < SHORTEST_ROLL_CALL  ? SHORTEST_ROLL_CALL
                              : first / 2 > LONGEST_ROLL_CALL ? LONGEST_ROLL_CALL
                                                              : first / 2;
    if (lock && !lmx_roll_call_is_over(waiter->roll_call, allowed))
        return;
    while (waiter->waited >> (waiter->complaints + 1) >= first)
        waiter->complaints++;
    lmx_nanoseconds waited = first << waiter->complaints++;
    if (!is_unasked || has_silent_rank(waiter->roll_call)) {
        complain(waiter, waited);
        unasked_complaints = is_unasked ? waiter->complaints : 0;
    }
    end_roll_call(waiter);
}

__attribute__((constructor(101))) static void hook_in(void)
{
    static lmx_wait_observer waits = {
        .configure = configure, .lasts = lasts, .ends = end_roll_call};
    lmx_observe_waits(&waits);
}
