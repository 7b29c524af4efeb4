/* One process of a scenario. The simulator has them all, and on MPI each rank has one. */
#ifndef LMX_ACTOR_H
#define LMX_ACTOR_H

#include "core/recorder.h"
#include "sim/scenario.h"

/* One thing that one process does. A list of them, the plan, fixes a whole run. */
typedef struct {
    step_verb verb;
    int rank;
    int64_t tick;
    int64_t value;   /* units, a clock, a message's id, or the index of a step of no process */
    uint64_t digest; /* of what the simulator saw it send */
} action;

static inline bool concerns_message(step_verb verb)
{
    return verb == DO_DELIVER || verb == DO_DROP || verb == DO_DUPLICATE;
}

typedef LMX_ARRAY(action) action_plan;

typedef struct {
    lmx_node node;
    lmx_recorder recorder;
    lmx_journal journal;
    uint64_t clock;
    bool crashed;
} actor;

/* The actor must not move afterwards. Its first action is DO_INIT. */
void actor_open(actor *a, const scenario *s, int rank, lmx_log *log, lmx_transmit *transmit,
                void *driver);
/* Each action is one step in the log. Those that concern a message need `message`. */
void actor_perform(actor *a, const action *what, double time, const lmx_message *message);
void actor_close(actor *a);

/* Starts an empty run of a scenario, which must outlive it. */
void run_open(lmx_run *run, const scenario *s, run_mode mode);
void run_narrate(lmx_log *log, const scenario *s, const action *say);

#endif
