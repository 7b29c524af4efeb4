/* Wound-wait (Daniel Rosenkrantz, Richard Stearns and Philip Lewis, 1978).
 *
 * A transaction waits for long only for an older one, so no cycle can last. It wounds a younger
 * holder, which gives all its sites back and starts again, unless it has them all already. That one
 * keeps its timestamp, so in the end it is the oldest.
 *
 * Assumes: FIFO channels and no failures. Costs 3(K-1) messages for K sites, if nobody is wounded.
 */
#include "transactions.h"

enum { WOUND = FIRST_OWN_TYPE };

static void on_lock(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (grant_or_queue(self, s, theirs))
        return;
    bool wounds = lmx_precedes(theirs, s->holder);
    lmx_explain(self, LMX_STAMP " is %s than the holder " LMX_STAMP ", so it %s",
                LMX_STAMP_OF(self, theirs), wounds ? "older" : "younger",
                LMX_STAMP_OF(self, s->holder), wounds ? "wounds that" : "waits");
    if (wounds && !s->wounded)
        lmx_send(self, s->holder.rank, WOUND);
    s->wounded |= wounds;
}

static void on_unlock(lmx_process *self, state *s)
{
    s->wounded = false;
    s->holder = (lmx_stamp){.rank = LMX_NOBODY};
    lmx_explain(self, s->length ? "its site goes to the oldest that waits"
                                : "nobody waits, so its site is free");
    if (s->length)
        grant(self, s, s->queue[0]);
}

static void on_wound(lmx_process *self, state *s, int from)
{
    bool holds = false;
    for (int i = 0; i < s->locked; i++)
        holds |= site_at(self, i) == from;
    if (!holds || self->phase != LMX_WAITING) {
        lmx_explain(self, holds ? "it has all its sites and waits for nobody, so it may finish"
                                : "it has given that site back already");
        return;
    }
    lmx_explain(self, "it aborts, and gives its sites back");
    unlock_sites(self, s);
    s->aborted = true;
}

/* It has waited for this with nothing in hand, and so has kept nobody waiting. */
static void start_again(lmx_process *self, state *s, int from)
{
    lmx_explain(self, "it has aborted, so it gives that back too, and starts again as " LMX_STAMP,
                LMX_STAMP_OF(self, s->mine));
    s->aborted = false;
    lmx_send(self, from, UNLOCK);
    lock_next(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case LOCK: on_lock(self, memory, *(const lmx_stamp *)message->body); break;
    case GRANT:
        (((state *)memory)->aborted ? start_again : on_grant)(self, memory, message->from);
        break;
    case UNLOCK: on_unlock(self, memory); break;
    case WOUND: on_wound(self, memory, message->from); break;
    }
}

static const lmx_message_type messages[] = {
    TRANSACTION_MESSAGES,
    [WOUND] = {"WOUND", "aborts a holder that an older transaction waits for",
               "only in a conflict"},
    {0},
};

const lmx_algorithm lmx_wound_wait = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "wound-wait",
    .summary =
        "Transactions lock sites in turn; an older one aborts the holder, and a younger waits.",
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
