/* The steps of single processes, taken by the real handlers and remembered.
 *
 * A process has far fewer states than the whole system. So its states and its messages get numbers,
 * and each handler runs once for each state and input, however often the search meets them.
 */
#ifndef LMX_STEPS_H
#define LMX_STEPS_H

#include "check/model/intern.h"
#include "sim/scenario.h"

enum { NO_LIST = 0, UNLIMITED = -1 };

/* One process's state, apart from the algorithm's own bytes. It has no padding. */
typedef struct {
    uint64_t clock;    /* 0 if it cannot matter; the true time, in a family that has that */
    uint64_t asked_at; /* while waiting, if order is promised */
    int rank, phase, units, timer, timer_ticks;
    int left; /* requests that it may still make, or work that it may send */
    int crashed, started;
    int value;
    uint32_t lies, decision; /* numbers of lists, or NO_LIST */
    int wavered, trying;
    int held;
    uint16_t mode, group;
    uint32_t items, waits_for; /* numbers of lists */
    uint32_t unused;
} local;

typedef struct {
    uint64_t clock;
    int from, to, type, channel;
    int is_work, unused;
} model_message;

typedef struct {
    uint32_t local, verb;
    uint32_t value; /* units, a peer, or a message's number */
    uint32_t jump;  /* ticks that the clock skips first; or with true time, that the message took */
    uint32_t fuse;  /* if n is here, it crashes at this step's nth send */
    uint8_t trying, mode;
    uint16_t group;
} stimulus;

typedef struct {
    uint32_t local, first_sent, sent_count;
    bool entered;
    uint64_t asked_at; /* of that entry */
    size_t step;       /* its number among all that have been taken; see running_step */
} response;

typedef struct {
    const scenario *scenario;
    lmx_node *nodes;
    /* Whether model_rules.places is in use. A request's `jump` is then its timestamp, and a
     * process's clock is only the largest timestamp that it has heard of. */
    bool places_stamps;
    uint64_t clock;
    intern_set local_set, message_set, stimuli, lists;
    local *stepping;
    stimulus latest; /* that a handler was run for */
    LMX_ARRAY(local) locals;
    LMX_ARRAY(model_message) messages;
    LMX_ARRAY(response) responses;
    LMX_ARRAY(uint32_t) sent, timeless_locals, timeless_messages;
    LMX_ARRAY(uint64_t) scratch, body;
    LMX_ARRAY(int) lies, waits_for;
} step_table;

void steps_open(step_table *table, const scenario *s);
void steps_close(step_table *table);
size_t steps_memory(const step_table *table);

/* A process before DO_INIT. */
uint32_t steps_blank(step_table *table, local start);
/* What a process does with an input. The handler runs only the first time that this is asked. */
response steps_respond(step_table *table, stimulus input);

/* The number of the local state that is like `number`, but has `ticks` less on its timer. */
uint32_t steps_older_local(step_table *table, uint32_t number, int ticks);
uint32_t steps_list_number(step_table *table, const int *values, int count);
/* Valid until the next list is added. */
lmx_group steps_list(const step_table *table, uint32_t number);
/* The number of the same local state or message with its clock set to 0, so that states which
 * differ only in a clock that cannot matter become one. */
uint32_t steps_timeless_local(step_table *table, uint32_t number);
uint32_t steps_timeless_message(step_table *table, uint32_t number);

/* Whether the algorithm's own invariant holds when the processes are in these local states. */
bool steps_keep_invariant(step_table *table, const uint32_t *locals);

/* Takes every remembered step again, in reverse order, and reports any that now gives another
 * result. That catches a handler that keeps something outside its state, as in a global
 * variable. */
void steps_repeat_all(step_table *table);

/* The checker keeps a request in a few small numbers. For ranges, `group` picks one of the samples,
 * and counts on from there for a try that is urgent. */
static inline lmx_request steps_request(const step_table *table, int units, int mode, int group,
                                        bool trying)
{
    lmx_request request = {units, (lmx_mode)mode, group, trying};
    if (lmx_families[table->nodes[0].algorithm->family].has_ranges) {
        request.urgent = trying && group >= LMX_SAMPLE_RANGES;
        request.range = lmx_sample_range(group % LMX_SAMPLE_RANGES);
    }
    return request;
}

#endif
