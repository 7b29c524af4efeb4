/* The whole system, as the checker sees it: its states, the moves that can happen in each, and the
 * properties that must hold. A state is small, since it has only the numbers that steps.h gives to
 * the processes' states and to messages. */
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
    /* If not 0, the model has no clocks, which saves many states. A request then takes any
     * timestamp from 1 to `places` that is above all that its process has heard of. That covers
     * every order of requests that real clocks can give, and some that they cannot. */
    int places;
    bool sampling; /* an initial state's number is a seed, since there may be too many to count */
} model_rules;

typedef struct {
    uint32_t *locals;            /* by rank */
    LMX_ARRAY(uint32_t) flights; /* by channel, and then oldest first */
    uint32_t drops, crashes;     /* so far */
    lmx_stamp last_entry;        /* if order is promised */
    /* For elections and the like: whether somebody has started since the beginning, or since the
     * latest crash. Until then, a start is sure to come. */
    bool noticed;
    bool entered; /* by the latest move; no part of the state */
} system_state;

typedef struct {
    step_verb verb;
    int rank; /* for a message, its receiver */
    /* These three are as in a `stimulus` of steps.h. */
    uint32_t value;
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

/* The move for which a handler of the algorithm ran most recently. */
move model_latest_move(const model *m);
/* Replaces `moves` by all that can happen in this state. */
void model_moves(model *m, const system_state *state, move_list *moves);
/* The same for one process, leaving out faults and time-outs. Every message in flight must be to
 * that process. */
void model_own_moves(const model *m, const system_state *state, int rank, move_list *moves);
bool moves_can_progress(const move_list *moves);

/* ---- model.c ---- */

/* Changes the state by one move, and returns the properties that the move breaks. */
unsigned model_apply(model *m, system_state *state, move chosen);
/* The part of model_apply that judges an entry. `state` already has the newcomer inside, and
 * `entry` is its rank with the timestamp of its request. */
unsigned model_enter(const model *m, system_state *state, lmx_stamp entry);
/* Whether the clocks can be forgotten. That is so if the algorithm uses them only to stamp
 * requests, and no process has a request left to make. */
bool model_clocks_are_spent(const model *m, const system_state *state);
bool model_is_unlimited(const model *m);
/* Whether a run may end here. A lock's run may if no live process waits, and any other if no `sure`
 * move is left. From every state, `sure` moves alone must be able to reach such an end. Otherwise
 * the property that model_liveness names is broken. */
bool model_may_end(const model *m, const system_state *state, const move_list *moves);
/* Whether some are inside and some wait, although all of them would fit together. That may be so
 * for a while. Concurrency is broken only if nothing but an exit can end it. */
bool model_keeps_out(const model *m, const system_state *state);
property model_liveness(const model *m);
/* The properties that a run breaks by ending here. */
unsigned model_broken_at_end(const model *m, const system_state *state);

#endif
