/* Wait-die (Daniel Rosenkrantz, Richard Stearns and Philip Lewis, 1978).
 *
 * A transaction may wait only for a younger one, so no cycle can form. One that meets an older
 * holder dies: it gives all its sites back, and starts again once that holder has let go. It keeps
 * its timestamp, so in the end it is the oldest.
 *
 * Assumes: FIFO channels and no failures. Costs 3(K-1) messages for K sites, if nobody dies. */
#include "transactions.h"

enum { DIE = FIRST_OWN_TYPE, RETRY };

/* The queue also has the dead, which are all behind the holder's place. */
static void on_lock(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (grant_or_queue(self, s, theirs))
        return;
    bool waits = lmx_precedes(theirs, s->holder);
    lmx_explain(self, LMX_STAMP " is %s than the holder " LMX_STAMP ", so it %s",
                LMX_STAMP_OF(self, theirs), waits ? "older" : "younger",
                LMX_STAMP_OF(self, s->holder), waits ? "waits" : "must die");
    if (!waits)
        lmx_send(self, theirs.rank, DIE);
}

/* The youngest waiter is next, so that the others still wait for a younger one. */
static void on_unlock(lmx_process *self, state *s)
{
    while (self->options[PREVENTS] == YES && s->length &&
           lmx_precedes(s->holder, s->queue[s->length - 1])) {
        int dead = s->queue[s->length - 1].rank;
        lmx_explain(self, "%s has died here, and may now try again", lmx_name(self, dead));
        lmx_remove_stamp(s->queue, &s->length, dead);
        lmx_send(self, dead, RETRY);
    }
    s->holder = (lmx_stamp){.rank = LMX_NOBODY};
    if (!s->length) {
        lmx_explain(self, "nobody waits, so its site is free");
        return;
    }
    lmx_explain(self, "its site goes to the youngest that waits");
    grant(self, s, s->queue[s->length - 1]);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    switch (message->type) {
    case LOCK: on_lock(self, s, *(const lmx_stamp *)message->body); break;
    case GRANT: on_grant(self, s, message->from); break;
    case UNLOCK: on_unlock(self, s); break;
    case DIE:
        lmx_explain(self, "it aborts, and gives its sites back");
        unlock_sites(self, s);
        break;
    case RETRY:
        lmx_explain(self, "it starts again, still as " LMX_STAMP, LMX_STAMP_OF(self, s->mine));
        if (self->phase == LMX_WAITING)
            lock_next(self, s);
        break;
    }
}

static const lmx_message_type messages[] = {
    TRANSACTION_MESSAGES,
    [DIE] = {"DIE", "aborts a transaction that is younger than the holder", "1 for each abort"},
    [RETRY] = {"RETRY", "says that this holder has let go", "1 for each abort"},
    {0},
};

const lmx_algorithm lmx_wait_die = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "wait-die",
    .summary = "Transactions lock sites in turn; an older one waits, and a younger one aborts.",
    .shape = LMX_QUORUMS,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS,
    .messages = messages,
    .options = {[PREVENTS] = {"prevents", yes_or_no, .flawed = true}},
    .points_to = "has given its site to",
    .theory = "3(K-1), and more after an abort",
    .delay_theory = "2T, and 2T for each further site",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
};
