/* Which messages a hung program still waits for.
 *
 * Most programs receive any tag from any rank, which says nothing. But the run shows their habits.
 * One type answers another if every rank sent it only in return for one of those, and did so before
 * it got the next from that rank. A message that has had no such answer is what its sender waits
 * on. */
#include "verify/verdict/properties.h"

/* A set of types is a bit for each. Past these limits, nothing is inferred. */
enum { MOST_TYPES = 16, MOST_RANKS = 128, MOST_TOLD = 12 };
typedef uint16_t type_set;

/* For each type that one rank has got from another, the types that it has not sent back since. */
typedef struct {
    type_set unsent[MOST_TYPES];
} channel;

typedef struct {
    const lock_history *history;
    channel *channels;               /* by receiver and then sender */
    type_set no_answers[MOST_TYPES]; /* to each type */
} habits;

static channel *channel_of(const habits *h, int receiver, int sender)
{
    return &h->channels[receiver * h->history->run->size + sender];
}

static void follow(habits *h, const lmx_event *event)
{
    int type = run_type_index(h->history->lock, event->type);
    channel *c = channel_of(h, event->rank, event->peer);
    if (event->kind == LMX_EVENT_RECEIVE) {
        h->no_answers[type] |= (type_set)(c->unsent[type] | 1U << type);
        c->unsent[type] = UINT16_MAX;
        return;
    }
    for (int asked = 0; asked < MOST_TYPES; asked++) {
        h->no_answers[asked] |= (type_set)(~c->unsent[asked] & 1U << type);
        c->unsent[asked] &= (type_set) ~(1U << type);
    }
}

/* The commonest type that answers this one, or -1. One that answers less than half of them may do
 * so by chance, as a goodbye does. */
static int answer_to(const habits *h, int asked)
{
    const size_t *counts = h->history->verdict->by_type;
    int best = -1;
    for (int type = 0; type < h->history->lock->type_count; type++)
        if (!(h->no_answers[asked] >> type & 1) && counts[type] &&
            2 * counts[type] >= counts[asked] && (best < 0 || counts[type] > counts[best]))
            best = type;
    return best;
}

static void tell_rank(const habits *h, int rank, int asked, int answer, lmx_text *text)
{
    const lock_history *history = h->history;
    const char *const *names = history->run->names;
    const char *question = history->lock->types[asked].name,
               *reply = history->lock->types[answer].name;
    int missing = 0;
    for (int other = 0; other < history->run->size; other++) {
        if (!(channel_of(h, other, rank)->unsent[asked] >> answer & 1))
            continue;
        verdict_add_wait(history->all, &history->verdict->findings[PROPERTY_SERVICE],
                         (blocked_wait){rank, other, reply, true});
        if (!missing)
            lmx_text_printf(text, "\n%s seems to wait for %s from ", names[rank], reply);
        if (missing++ < MOST_TOLD)
            lmx_text_printf(text, "%s%s", missing > 1 ? ", " : "", names[other]);
    }
    if (missing)
        lmx_text_printf(text, "%s, %s got its last %s and did not answer",
                        missing > MOST_TOLD ? " and others" : "",
                        missing > 1 ? "each of which" : "which", question);
}

void verify_tell_missing_answers(const lock_history *history, const bool *is_unexplained,
                                 lmx_text *text)
{
    int size = history->run->size;
    if (size > MOST_RANKS || history->lock->type_count > MOST_TYPES)
        return;
    habits h = {history, lmx_allocate((size_t)size * (size_t)size, sizeof(channel))};
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        if ((event->kind == LMX_EVENT_SEND || event->kind == LMX_EVENT_RECEIVE) &&
            event->peer != event->rank)
            follow(&h, event);
    }
    for (int rank = 0, told = 0; rank < size; rank++) {
        lmx_text own = {0};
        for (int asked = 0; is_unexplained[rank] && asked < history->lock->type_count; asked++)
            if (answer_to(&h, asked) >= 0)
                tell_rank(&h, rank, asked, answer_to(&h, asked), &own);
        if (own.count && told++ < MOST_TOLD)
            lmx_text_add(text, own.at);
        lmx_text_free(&own);
    }
    free(h.channels);
}
