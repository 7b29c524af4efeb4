/* What wait-die and wound-wait share: transactions that lock one site after another.
 *
 * Each process is a site with one lock, and runs a transaction that needs the sites of its quorum.
 * It starts with its own site, so two transactions may take the same two in opposite orders. It is
 * inside once it has them all, and commits by leaving.
 */
#ifndef LMX_TRANSACTIONS_H
#define LMX_TRANSACTIONS_H

#include <libmutex/algorithm.h>

enum { LOCK, GRANT, UNLOCK, FIRST_OWN_TYPE };
enum { PREVENTS };
enum { YES, NO };

static const char *const yes_or_no[] = {"yes", "no", NULL};

typedef struct {
    lmx_stamp mine;
    int locked;       /* so many of its sites */
    bool aborted;     /* while its latest LOCK is still unanswered */
    bool wounded;     /* the site has told its holder so */
    lmx_stamp holder; /* of the site; its rank is LMX_NOBODY if none */
    int length;
    lmx_stamp queue[]; /* the oldest first */
} state;

static inline size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->linked_from * sizeof(lmx_stamp);
}

static inline void init(lmx_process *self, void *memory)
{
    ((state *)memory)->holder.rank = LMX_NOBODY;
}

/* ---- The transaction ---- */

static inline int site_at(const lmx_process *self, int index)
{
    int own = lmx_find(self->links.ranks, self->links.count, self->rank);
    return self->links.ranks[(own + index) % self->links.count];
}

static inline void lock_next(lmx_process *self, state *s)
{
    lmx_send_body(self, site_at(self, s->locked), LOCK, &s->mine, sizeof s->mine);
}

static inline void unlock_sites(lmx_process *self, state *s)
{
    for (int i = 0; i < s->locked; i++)
        lmx_send(self, site_at(self, i), UNLOCK);
    s->locked = 0;
}

static inline void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->mine = lmx_stamp_now(self);
    lmx_explain(self, "it begins the transaction " LMX_STAMP, LMX_STAMP_OF(self, s->mine));
    lock_next(self, s);
}

static inline void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it commits, and unlocks all its sites");
    unlock_sites(self, memory);
}

static inline void on_grant(lmx_process *self, state *s, int from)
{
    if (self->phase != LMX_WAITING || from != site_at(self, s->locked)) {
        lmx_explain(self, "it expects no such grant, so it ignores this");
        return;
    }
    lmx_explain(self, "it holds %d of %d sites", s->locked + 1, self->links.count);
    if (++s->locked < self->links.count) {
        lock_next(self, s);
        return;
    }
    s->mine = (lmx_stamp){0};
    lmx_enter(self);
}

/* ---- The site ---- */

static inline void grant(lmx_process *self, state *s, lmx_stamp theirs)
{
    lmx_remove_stamp(s->queue, &s->length, theirs.rank);
    s->holder = theirs;
    lmx_send(self, theirs.rank, GRANT);
}

/* Returns whether that is all there is to do. If not, the request is queued. */
static inline bool grant_or_queue(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (s->holder.rank == LMX_NOBODY) {
        lmx_explain(self, "its site is free, so that goes to %s", lmx_name(self, theirs.rank));
        grant(self, s, theirs);
        return true;
    }
    lmx_insert_stamp(s->queue, &s->length, theirs);
    if (self->options[PREVENTS] == NO)
        lmx_explain(self, "%s holds its site, so %s waits", lmx_name(self, s->holder.rank),
                    lmx_name(self, theirs.rank));
    return self->options[PREVENTS] == NO;
}

/* ---- Showing ---- */

static inline void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_rank(self, "site held by", s->holder.rank);
    lmx_show_role(self, LMX_POINTS_TO, s->holder.rank);
    lmx_show_stamps(self, "queue", s->queue, s->length);
    lmx_show_list(self, "locked");
    for (int i = 0; i < s->locked; i++)
        lmx_show_item(self, "%s", lmx_name(self, site_at(self, i)));
    if (self->phase == LMX_WAITING && !s->aborted)
        lmx_show_role(self, LMX_WAITS_FOR, site_at(self, s->locked));
}

static inline void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == LOCK)
        lmx_show_number(self, "timestamp", (int64_t)((const lmx_stamp *)message->body)->time);
}

#define TRANSACTION_MESSAGES                                                                       \
    [LOCK] = {"LOCK", "asks for a site, with the transaction's timestamp",                         \
              "K-1, and more after an abort"},                                                     \
    [GRANT] = {"GRANT", "gives the site", "K-1, and more after an abort"},                         \
    [UNLOCK] = {"UNLOCK", "gives the site back", "K-1, and more after an abort"}

#endif
