/* LMX_STALL: a rank that has waited long says for what, on stderr. */
#include "mpi/engine/wait.h"
#include "mpi/lock/observer.h"
#include "mpi/transport/job.h"

/* Shorter waits are ordinary, and would fill the screen. */
#define LEAST_PATIENCE (10 * LMX_MILLISECOND)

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
    const lmx_lock *lock = (const lmx_lock *)waiter->port;
    if (waiter->kind != LMX_FOR_LOCK) {
        lmx_text_add(text, waiter->condition ? waiter->condition
                                             : "other ranks, in a collective call or lmx_wait");
        return;
    }
    bool told = lock->holding && lock->backend->phase != LMX_WAITING &&
                !lmx_lock_units_at(lock, lmx_lock_place(lock));
    lmx_text_add(text, told ? "another thread of this rank to release " : "");
    for (int i = 0; !told && i < LMX_MOST_RIDERS; i++)
        told = lock->riders[i] && lock->riders[i]->table->tell_delay &&
               lock->riders[i]->table->tell_delay(lock->riders[i], text);
    lmx_text_add(text, lock->label);
}

static void tell_held(const lmx_waiter *waiter, lmx_text *text)
{
    LMX_EACH_LOCK (lock) {
        if (!lock->backend->held || (waiter->kind == LMX_FOR_LOCK && &lock->port == waiter->port &&
                                     lock->backend->phase != LMX_WAITING))
            continue;
        lmx_text_separate(text, ", ");
        if (lock->spec.units > 1)
            lmx_text_printf(text, "%d of ", lock->backend->held);
        lmx_text_printf(text, "%s%s", lock->label,
                        lock->holding ? "" : " (requested, and kept for it)");
    }
}

/* It speaks again each time that the wait has doubled. */
static void lasts(lmx_waiter *waiter)
{
    if (waiter->waited >> waiter->complaints < patience)
        return;
    while (waiter->waited >> (waiter->complaints + 1) >= patience)
        waiter->complaints++;
    lmx_text wanted = {0}, held = {0};
    tell_wanted(waiter, &wanted);
    tell_held(waiter, &held);
    lmx_warn("has waited %g s for %s, and holds %s",
             (double)(patience << waiter->complaints++) / LMX_SECOND, wanted.at,
             held.count ? held.at : "nothing");
    lmx_text_free(&wanted);
    lmx_text_free(&held);
}

__attribute__((constructor(101))) static void hook_in(void)
{
    static lmx_observer locks = {.configure = configure};
    static lmx_wait_observer waits = {.lasts = lasts};
    lmx_observe_locks(&locks);
    lmx_observe_waits(&waits);
}
