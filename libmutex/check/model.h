/* The whole system: its states, what can happen in each, and what must not be true of any. */
#ifndef LMX_MODEL_H
#define LMX_MODEL_H

#include "check/steps.h"

typedef struct {
    const scenario *scenario;
    const int *entries; /* by rank */
    bool unordered;
    int drops, crashes, skew;
} model_rules;

typedef struct {
    uint32_t *locals;            /* by rank */
    LMX_ARRAY(uint32_t) flights; /* by channel, and then oldest first */
    uint32_t drops, crashes;     /* so far */
    lmx_stamp last_entry;        /* if order is promised */
} system_state;

typedef struct {
    step_verb verb;
    int rank;       /* for a message, its receiver */
    uint32_t value; /* units, or a message's number */
    uint32_t jump;
} move;

typedef LMX_ARRAY(move) move_list;

typedef struct {
    model_rules rules;
    int size;
    step_table steps;
    bool keep_order; /* of sending, even where it cannot matter */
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

static inline const local *state_local(const model *m, const system_state *state, int rank)
{
    return &m->steps.locals.at[state->locals[rank]];
}

/* How many ways there are to start, and one of them. */
size_t model_root_count(const model *m);
void model_root(model *m, size_t which, system_state *state);

void model_moves(const model *m, const system_state *state, move_list *moves);
/* Returns the properties that this move breaks. */
unsigned model_apply(model *m, system_state *state, move chosen);

/* Whether it is one of the moves that are sure to come: no fault, and no new request. */
static inline bool move_is_progress(move chosen)
{
    return chosen.verb == DO_DELIVER || chosen.verb == DO_EXIT || chosen.verb == DO_TIMER;
}

/* Whether no live process is waiting. Progress alone must always be able to get there. */
bool model_is_served(const model *m, const system_state *state);

#endif
