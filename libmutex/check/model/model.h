/* The whole system: its states, what can happen in each, and what must not be true of any. */
#ifndef LMX_MODEL_H
#define LMX_MODEL_H

#include "check/model/steps.h"

typedef struct {
    const scenario *scenario;
    const int *entries; /* by rank; may be UNLIMITED */
    bool unordered;
    int drops, crashes, skew;
    int traitors;        /* unless the scenario names its own */
    bool recoveries;     /* every crashed process comes back */
    bool early_timeouts; /* a timer may run out at any moment */
    bool cancels;        /* a waiter may give up, or ask only to try, where the algorithm allows */
    bool threads;        /* a process that is inside may ask for more, where the algorithm allows */
    /* If not 0, there are no clocks. A request takes any timestamp up to this that is above those
     * that its process has heard of. That allows for every order that clocks can give, and more. */
    int places;
    bool sampling; /* an initial state's number is a seed, since there may be too many to count */
} model_rules;

typedef struct {
    uint32_t *locals;            /* by rank */
    LMX_ARRAY(uint32_t) flights; /* by channel, and then oldest first */
    uint32_t drops, crashes;     /* so far */
    lmx_stamp last_entry;        /* if order is promised */
    /* No start is overdue: somebody has started or, after a crash, has started in answer. */
    bool noticed;
    bool entered; /* by the latest move; no part of the state */
} system_state;

typedef struct {
    step_verb verb;
    int rank;       /* for a message, its receiver */
    uint32_t value; /* as in a stimulus, like the next two */
    uint32_t jump, fuse;
    bool sure; /* it must happen in the end, like a delivery; a fault or a request need not */
    uint8_t trying, mode, group;
} move;

typedef LMX_ARRAY(move) move_list;

typedef struct {
    model_rules rules;
    int size;
    step_table steps;
    bool keep_order; /* keep messages in the order sent, even if they may overtake */
} model;

/* A set of properties. */
#define BROKEN(which) (1U << (which))

void model_open(model *m, model_rules rules);
void model_close(model *m);

system_state state_new(const model *m);
void state_copy(const model *m, system_state *to, const system_state *from);
void state_free(system_state *state);
void state_pack(const model *m, const system_state *state, lmx_text *bytes);
void state_unpack(const model *m, system_state *state, const unsigned char *bytes);

/* Puts a message in flight, or takes it out. */
void state_post(const model *m, system_state *state, uint32_t message);
void state_withdraw(system_state *state, uint32_t message);

static inline const local *state_local(const model *m, const system_state *state, int rank)
{
    return &m->steps.locals.at[state->locals[rank]];
}

/* ---- initial_states.c: the proposals, votes and traitors that a run can start with ---- */

double model_initial_state_count(const model *m);
/* Initial state number `which`: "blank" before any `init` handler has run, and "initial" after. */
void model_blank_state(model *m, uint64_t which, system_state *state);
void model_initial_state(model *m, uint64_t which, system_state *state);

/* ---- moves.c ---- */

static inline stimulus stimulus_of(const system_state *state, move chosen)
{
    return (stimulus){state->locals[chosen.rank],
                      chosen.verb,
                      chosen.value,
                      chosen.jump,
                      chosen.fuse,
                      chosen.trying,
                      chosen.mode,
                      chosen.group};
}

/* The move that a handler was last run for. */
move model_latest_move(const model *m);
void model_moves(model *m, const system_state *state, move_list *moves);
/* Those of one process, in a state whose flights are all to it. No faults, and no time-outs. */
void model_own_moves(const model *m, const system_state *state, int rank, move_list *moves);
bool moves_can_progress(const move_list *moves);

/* ---- model.c ---- */

/* Returns the properties that this move breaks. */
unsigned model_apply(model *m, system_state *state, move chosen);
/* The part of that which follows an entry. */
unsigned model_enter(const model *m, system_state *state, lmx_stamp entry);
/* Once no request is left to stamp, no other clock value can matter. */
bool model_clocks_are_spent(const model *m, const system_state *state);
bool model_is_unlimited(const model *m);
/* Whether a run may end here: for a lock, if no live process waits; for any other family, if no
 * `sure` move is left. If `sure` moves alone cannot reach such a state, the property that
 * model_liveness names is broken. */
bool model_may_end(const model *m, const system_state *state, const move_list *moves);
/* Whether some are inside and some wait, although all of them would fit together. Progress without
 * an exit must always be able to end that, or concurrency is broken. */
bool model_keeps_out(const model *m, const system_state *state);
property model_liveness(const model *m);
/* The properties that a run breaks by ending here. */
unsigned model_broken_at_end(const model *m, const system_state *state);

#endif
