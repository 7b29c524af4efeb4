/* Turns a node's steps into events: the reason, the sends, and the variables that changed. */
#ifndef LMX_NARRATOR_H
#define LMX_NARRATOR_H

#include "core/node.h"

/* Longer lists end in a count, so that an event's size does not grow with N. */
enum { LMX_MOST_ITEMS_SHOWN = 40 };

/* What all the locks of one process share. */
typedef struct {
    lmx_log *log;
    const char *const *names; /* by rank in the whole run */
    double time;
    uint64_t last_id; /* starts at lmx_first_id */
} lmx_journal;

/* Message ids are unique without any talk between ranks, and exact in a JSON number. */
#define LMX_IDS_A_RANK 10000000000U

static inline uint64_t lmx_first_id(int rank)
{
    return (uint64_t)rank * LMX_IDS_A_RANK;
}

static inline int lmx_sender_of_id(uint64_t id)
{
    return (int)(id / LMX_IDS_A_RANK);
}

struct lmx_narrator {
    lmx_journal *journal;
    int64_t lock;
    const int *members; /* the lock's ranks in the whole run; NULL if they are the same */

    size_t step; /* where the step under way starts in the log */
    lmx_text reason, scratch;
    const char *own_message; /* introduces the next reason */

    /* Variables are lines of `"name":value`. */
    lmx_text shown, showing, roles, waits_for;
    lmx_roles role_values;
    int awaited[LMX_MOST_ITEMS_SHOWN];
    int items;
    bool in_list;
};

void lmx_narrator_free(lmx_narrator *narrator);
/* Adds all the variables, as they are now, as a JSON object. */
void lmx_narrator_variables(const lmx_narrator *narrator, lmx_text *object);

/* Adds an event at this node, with its rank, lock, clock and time filled in. */
lmx_event *lmx_narrate(lmx_node *node, lmx_event_kind kind);
/* The same, for the receiving end of a message. */
void lmx_narrate_arrival(lmx_node *node, lmx_event_kind kind, const lmx_message *message,
                         uint64_t id);

/* Gives an entry its result, such as the items of a pool. */
void lmx_narrate_result(lmx_narrator *narrator, lmx_event *entry, lmx_group result);

/* For the node's step. */
void lmx_narrate_step_start(lmx_node *node, const lmx_input *input);
uint64_t lmx_narrate_send(lmx_node *node, int to, const lmx_message *message);
void lmx_narrate_own_message(lmx_node *node, int type);
void lmx_narrate_entry(lmx_node *node);
void lmx_narrate_decision(lmx_node *node, const int *values, bool is_vector);
void lmx_narrate_step_end(lmx_node *node);

/* For the table of services. */
void lmx_narrate_reason(lmx_process *self, const char *format, ...) LMX_PRINTF(2, 3);
const char *lmx_narrate_name(lmx_process *self, int rank);
void lmx_narrate_variable(lmx_process *self, const char *name, lmx_form form, int64_t number,
                          const char *text);
void lmx_narrate_item(lmx_process *self, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_narrate_role(lmx_process *self, lmx_role role, int value);

#endif
