/* The tree of engagements that both termination detectors keep.
 *
 * Every WORK gets an ACK. A process holds back the one that engaged it until it is passive and is
 * owed nothing. So all activity hangs in the tree of a starter, and is over when that is empty. */
#ifndef LMX_ENGAGEMENT_H
#define LMX_ENGAGEMENT_H

#include <libmutex/algorithm.h>

enum { WORK, ACK };

typedef struct {
    int parent;  /* itself for a starter; LMX_NOBODY while it is in no tree */
    int deficit; /* ACKs that it is owed */
} engagement;

static inline void take_root(lmx_process *self, engagement *e)
{
    if (e->parent == LMX_NOBODY) {
        lmx_explain(self, "it is the root of a tree");
        e->parent = self->rank;
    } else {
        lmx_explain(self, "it is in a tree already");
    }
    lmx_enter(self);
}

static inline void send_work(lmx_process *self, engagement *e, int to)
{
    lmx_explain(self, "it hands out work, and is owed an ACK");
    e->deficit++;
    lmx_send(self, to, WORK);
}

static inline void on_work(lmx_process *self, engagement *e, int from)
{
    lmx_enter(self);
    if (e->parent != LMX_NOBODY) {
        lmx_explain(self, "it is in a tree already, so it answers at once");
        lmx_send(self, from, ACK);
        return;
    }
    lmx_explain(self, "it joins the tree under %s, and holds the ACK back", lmx_name(self, from));
    e->parent = from;
}

/* After an ACK, or on turning passive. Returns whether a tree of its own has just emptied. */
static inline bool leave_if_done(lmx_process *self, engagement *e)
{
    int parent = e->parent;
    if (self->phase == LMX_INSIDE || e->deficit > 0 || parent == LMX_NOBODY) {
        if (e->deficit > 0)
            lmx_explain(self, "it is still owed %d", e->deficit);
        else
            lmx_explain(self, parent == LMX_NOBODY ? "it is in no tree"
                                                   : "it is owed nothing, but is still active");
        return false;
    }
    e->parent = LMX_NOBODY;
    lmx_explain(self, "it is passive and owed nothing, so %s",
                parent == self->rank ? "its tree is empty" : "it leaves the tree");
    if (parent != self->rank)
        lmx_send(self, parent, ACK);
    return parent == self->rank;
}

static inline void show_engagement(lmx_process *self, const engagement *e)
{
    lmx_show_rank(self, "parent", e->parent);
    if (e->parent != LMX_NOBODY)
        lmx_show_number(self, "owed", e->deficit);
    lmx_show_role(self, LMX_POINTS_TO, e->parent);
}

#endif
