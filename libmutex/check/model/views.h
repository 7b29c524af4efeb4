/* A view is one process's state, with the messages that are on their way to it. This works out the
 * leaps that a view can make, for the reduced search.
 *
 * A step is quiet if it only takes in a message: it sends nothing, and the process neither asks,
 * enters nor leaves. Any other step is loud. No other process can tell when a quiet step was taken,
 * so we may put it off until just before the same process's next loud step. A leap is any number of
 * quiet steps and then a loud one.
 *
 * In Ricart and Agrawala's algorithm, for example, every REPLY but the last is quiet. The many
 * orders in which they can arrive all become one leap, which ends with the entry.
 *
 * A leap is left out if another has the same effect on the other processes, and quiet steps lead
 * from the end of that other one to its own end. Nothing is lost: every state of the system is only
 * some quiet steps away from one that leaps reach. */
#ifndef LMX_VIEWS_H
#define LMX_VIEWS_H

#include "check/model/model.h"

#define NO_VIEW UINT32_MAX

typedef struct {
    uint32_t view, effect;
} leap;

typedef struct {
    uint32_t local;
    uint32_t timeless; /* the answer of views_timeless, or NO_VIEW until that is known */
    uint32_t first_leap, leap_count;
    uint32_t messages; /* how many */
    bool is_studied;   /* its leaps and `drains` have been worked out */
    bool drains;       /* quiet steps alone can take in all its messages */
} view;

/* What others see of a leap. */
typedef struct {
    uint32_t entered, asked_at;
    uint32_t place; /* a bit for the timestamp that it takes; see model_rules.places */
    uint32_t sent_count;
    uint32_t sent[];
} effect;

/* A remembered answer of views_with_message. */
typedef struct {
    uint32_t view, message, result;
} arrival;

typedef struct {
    model *model;
    intern_set view_set, effects;
    LMX_ARRAY(view) views;
    LMX_ARRAY(uint32_t) words;
    LMX_ARRAY(leap) leaps;
    LMX_ARRAY(arrival) arrivals;
    hash_index arrival_index;
    system_state scratch;
} view_table;

void views_open(view_table *table, model *m);
void views_close(view_table *table);
size_t views_memory(const view_table *table);

uint32_t views_of_state(view_table *table, const system_state *state, int rank);
/* Works out the view's leaps and `drains`, if that has not been done. */
void views_study(view_table *table, uint32_t number);

/* The view with one more message on its way, and the view with its clocks set to 0. Both remember
 * their answers. Without `learn` they change nothing, so that many threads may call them at once,
 * and give NO_VIEW for an answer that is not known yet. */
uint32_t views_with_message(view_table *table, uint32_t number, uint32_t message, bool learn);
uint32_t views_timeless(view_table *table, uint32_t number, bool learn);

static inline const effect *views_effect(const view_table *table, leap taken)
{
    return (const effect *)interned(&table->effects, taken.effect, NULL);
}

/* Adds to `moves` the single moves that make up a leap from this view. If `taken` is NULL, it adds
 * quiet steps that take in all of the view's messages. */
void views_trace(view_table *table, uint32_t number, const leap *taken, move_list *moves);

#endif
