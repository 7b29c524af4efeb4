/* One process of a scenario. The simulator has them all, and on MPI each rank has one. */
#ifndef LMX_ACTOR_H
#define LMX_ACTOR_H

#include "core/narrator.h"
#include "sim/scenario.h"

/* One thing that one process does. A list of them, the plan, fixes a whole run. */
typedef struct {
    step_verb verb;
    int rank;
    int64_t tick;
    int64_t value;       /* units, a clock, a peer, a message's id, or else the index of its step */
    uint64_t digest;     /* of what the simulator saw it send */
    lmx_request request; /* of a request; its units are in `value` */
    int64_t own_time;    /* the true time at its process; see world.h */
} action;

static inline bool concerns_message(step_verb verb)
{
    return verb == DO_DELIVER || verb == DO_DROP || verb == DO_DUPLICATE;
}

typedef LMX_ARRAY(action) action_plan;

typedef struct {
    const scenario *scenario;
    lmx_node node;
    lmx_narrator narrator;
    lmx_journal journal;
    uint64_t clock;
    bool crashed;
} actor;

/* The actor must not move afterwards. Its first action is DO_INIT. */
void actor_open(actor *a, const scenario *s, int rank, lmx_log *log, lmx_transmit *transmit,
                void *driver);
/* Each action but DO_FUSE is one step in the log. Those that concern a message need `message`. */
void actor_perform(actor *a, const action *what, double time, const lmx_message *message);
void actor_close(actor *a);

/* A "start" line skips a process that has crashed, or that may start only once and already has. */
static inline bool actor_can_start(const actor *a)
{
    return !a->crashed && !(a->node.started && a->node.algorithm->traits & LMX_ALL_START);
}

/* Whether the process can now make a request, or send work, that it has had to put off. */
static inline bool actor_is_ready_for(const actor *a, const scenario_step *step)
{
    const lmx_node *node = &a->node;
    return !a->crashed &&
           (node->algorithm->work ? lmx_node_can_work(node)
                                  : node->self.phase == LMX_IDLE ||
                                        (step->more && lmx_node_can_add(node, step_request(step))));
}

/* What goes into `action.value` for the scenario's step of this index. The caller fills in the
 * units of a request or an exit. */
static inline int64_t step_value(const scenario *s, size_t index)
{
    const scenario_step *step = &s->steps.at[index];
    return step->verb == DO_FUSE   ? (int64_t)index
           : step->verb == DO_WORK ? step->peer
                                   : step->value;
}

/* With LMX_ALL_START: the tick at which a process starts if it has no "at ... start" line. It is
 * that of the earliest "start" line that is known when time begins to pass, or 0. */
int common_start(const scenario *s);

/* Starts an empty run of a scenario, which must outlive it. */
void run_open(lmx_run *run, const scenario *s, run_mode mode);
void run_narrate(lmx_log *log, const scenario *s, const action *say);

#endif
