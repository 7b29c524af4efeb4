/* One process with the messages that are on their way to it, and the leaps that it can make.
 *
 * A step is quiet if it sends nothing, and neither asks, enters nor leaves. No other process can
 * tell when it was taken, so it can wait until just before its process's next loud step. A leap is
 * such a row of quiet steps and then a loud one. A leap is left out if another has the same effect,
 * and quiet steps lead from where that one ends to where this one does.
 *
 * So every state of the system is some quiet steps away from one that leaps reach.
 */
#ifndef LMX_VIEWS_H
#define LMX_VIEWS_H

#include "check/model/model.h"

#define NO_VIEW UINT32_MAX

typedef struct {
    uint32_t view, effect;
} leap;

typedef struct {
    uint32_t local, timeless;
    uint32_t first_leap, leap_count;
    uint32_t messages;
    bool is_studied; /* its leaps are known, and so is the next */
    bool drains;     /* quiet steps alone can take all its messages */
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
void views_study(view_table *table, uint32_t number);

/* Unless they may `learn`, these only read, and give NO_VIEW for what is not known yet. */
uint32_t views_with_message(view_table *table, uint32_t number, uint32_t message, bool learn);
uint32_t views_timeless(view_table *table, uint32_t number, bool learn);

static inline const effect *views_effect(const view_table *table, leap taken)
{
    return (const effect *)interned(&table->effects, taken.effect, NULL);
}

/* Adds the moves of a leap; or with NULL, those that drain the view. */
void views_trace(view_table *table, uint32_t number, const leap *taken, move_list *moves);

#endif
