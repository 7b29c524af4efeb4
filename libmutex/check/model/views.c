#include "check/model/views.h"

#include "base/random.h"

/* A view is stored as its local state, whether clocks are spent, and its messages. */
enum { LOCAL, SPENT, MESSAGES };

/* Unpacks a view into table->scratch, and sets *rank to its process. Returns whether its clocks are
 * spent; see model_clocks_are_spent. */
static bool load(view_table *table, uint32_t number, int *rank)
{
    const uint32_t *words = (const uint32_t *)interned(&table->view_set, number, NULL);
    system_state *state = &table->scratch;
    *rank = table->model->steps.locals.at[words[LOCAL]].rank;
    state->locals[*rank] = words[LOCAL];
    for (state->flights.count = 0; state->flights.count < table->views.at[number].messages;)
        LMX_PUSH(state->flights, words[MESSAGES + state->flights.count]);
    return words[SPENT];
}

static uint32_t store(view_table *table, const system_state *state, int rank, bool spent)
{
    table->words.count = 0;
    LMX_PUSH(table->words, state->locals[rank]);
    LMX_PUSH(table->words, spent);
    for (size_t i = 0; i < state->flights.count; i++)
        if (table->model->steps.messages.at[state->flights.at[i]].to == rank)
            LMX_PUSH(table->words, state->flights.at[i]);
    uint32_t number =
        intern(&table->view_set, table->words.at, table->words.count * sizeof(uint32_t));
    if (number == table->views.count)
        LMX_PUSH(table->views, (view){state->locals[rank], spent ? number : NO_VIEW,
                                      .messages = (uint32_t)table->words.count - MESSAGES});
    return number;
}

uint32_t views_of_state(view_table *table, const system_state *state, int rank)
{
    return store(table, state, rank, model_clocks_are_spent(table->model, state));
}

uint32_t views_timeless(view_table *table, uint32_t number, bool learn)
{
    if (table->views.at[number].timeless != NO_VIEW || !learn)
        return table->views.at[number].timeless;
    step_table *steps = &table->model->steps;
    system_state *state = &table->scratch;
    int rank;
    load(table, number, &rank);
    state->locals[rank] = steps_timeless_local(steps, state->locals[rank]);
    size_t count = state->flights.count;
    state->flights.count = 0;
    for (size_t i = 0; i < count; i++)
        state_post(table->model, state, steps_timeless_message(steps, state->flights.at[i]));
    uint32_t timeless = store(table, state, rank, true);
    return table->views.at[number].timeless = timeless;
}

/* ---- A message is added ---- */

typedef struct {
    const arrival *known;
    uint32_t view, message;
} wanted_arrival;

static bool is_arrival(const void *key, uint32_t number)
{
    const wanted_arrival *wanted = key;
    return wanted->known[number].view == wanted->view &&
           wanted->known[number].message == wanted->message;
}

uint32_t views_with_message(view_table *table, uint32_t number, uint32_t message, bool learn)
{
    uint32_t hash = (uint32_t)lmx_scramble((uint64_t)number << 32 | message);
    uint64_t *slot = index_slot(&table->arrival_index, hash, is_arrival,
                                &(wanted_arrival){table->arrivals.at, number, message});
    if (*slot)
        return table->arrivals.at[slot_number(slot)].result;
    if (!learn)
        return NO_VIEW;
    int rank;
    bool spent = load(table, number, &rank);
    state_post(table->model, &table->scratch, message);
    uint32_t result = store(table, &table->scratch, rank, spent);
    LMX_PUSH(table->arrivals, (arrival){number, message, result});
    slot_fill(slot, hash, table->arrivals.count - 1);
    index_reserve(&table->arrival_index, table->arrivals.count + 1);
    return result;
}

/* ---- Steps and leaps ---- */

static bool looks_the_same(const local *a, const local *b)
{
    return a->phase == b->phase && a->held == b->held && a->units == b->units &&
           a->mode == b->mode && a->group == b->group && a->items == b->items;
}

/* Takes one step from a view, and returns the new view and the effect. A quiet step has no effect,
 * which is written NO_VIEW. */
static leap take(view_table *table, uint32_t number, move chosen)
{
    step_table *steps = &table->model->steps;
    system_state *state = &table->scratch;
    int rank;
    bool spent = load(table, number, &rank);
    response result = steps_respond(steps, stimulus_of(state, chosen));
    bool is_quiet =
        chosen.verb == DO_DELIVER && !result.sent_count && !result.entered &&
        looks_the_same(&steps->locals.at[state->locals[rank]], &steps->locals.at[result.local]);
    if (chosen.verb == DO_DELIVER)
        state_withdraw(state, chosen.value);
    state->locals[rank] = spent ? steps_timeless_local(steps, result.local) : result.local;
    leap taken = {store(table, state, rank, spent), NO_VIEW};
    if (is_quiet)
        return taken;

    table->words.count = 0;
    LMX_PUSH(table->words, result.entered);
    LMX_PUSH(table->words, result.entered ? (uint32_t)result.asked_at : 0);
    LMX_PUSH(table->words, steps->places_stamps && chosen.jump ? 1U << chosen.jump : 0);
    LMX_PUSH(table->words, result.sent_count);
    for (uint32_t i = 0; i < result.sent_count; i++) {
        uint32_t message = steps->sent.at[result.first_sent + i];
        LMX_PUSH(table->words, spent ? steps_timeless_message(steps, message) : message);
    }
    taken.effect = intern(&table->effects, table->words.at, table->words.count * sizeof(uint32_t));
    return taken;
}

static move_list moves_of(view_table *table, uint32_t number)
{
    move_list moves = {0};
    int rank;
    load(table, number, &rank);
    model_own_moves(table->model, &table->scratch, rank, &moves);
    return moves;
}

/* Whether all the messages of `to` are among those of `from`. */
static bool has_all_of(const view_table *table, uint32_t from, uint32_t to)
{
    const uint32_t *more = (const uint32_t *)interned(&table->view_set, from, NULL) + MESSAGES,
                   *fewer = (const uint32_t *)interned(&table->view_set, to, NULL) + MESSAGES;
    uint32_t found = 0, wanted = table->views.at[to].messages;
    for (uint32_t i = 0; i < table->views.at[from].messages && found < wanted; i++)
        found += more[i] == fewer[found];
    return found == wanted;
}

static bool leads_quietly(view_table *table, uint32_t from, uint32_t to)
{
    if (table->views.at[from].messages <= table->views.at[to].messages ||
        !has_all_of(table, from, to))
        return from == to;
    move_list moves = moves_of(table, from);
    bool leads = false;
    for (size_t i = 0; i < moves.count && !leads; i++) {
        if (moves.at[i].verb != DO_DELIVER)
            continue;
        leap step = take(table, from, moves.at[i]);
        leads = step.effect == NO_VIEW && leads_quietly(table, step.view, to);
    }
    free(moves.at);
    return leads;
}

/* Whether leap `b` is needless, since `a` and then some quiet steps do the same. */
static bool covers(view_table *table, leap a, leap b)
{
    return a.effect == b.effect && leads_quietly(table, a.view, b.view);
}

/* Adds a leap to those of the view that is being studied, which start at index `first`, unless one
 * of those covers it. */
static void add_leap(view_table *table, size_t first, leap new)
{
    for (size_t i = first; i < table->leaps.count; i++)
        if (table->leaps.at[i].view == new.view && table->leaps.at[i].effect == new.effect)
            return;
    for (size_t i = first; i < table->leaps.count; i++)
        if (covers(table, table->leaps.at[i], new))
            return;
    LMX_PUSH(table->leaps, new);
}

/* A view's leaps are its own loud steps, and the leaps of each view that one quiet step leads
 * to. */
void views_study(view_table *table, uint32_t number)
{
    if (table->views.at[number].is_studied)
        return;
    move_list moves = moves_of(table, number);
    leap steps[moves.count + 1];
    bool drains = !table->views.at[number].messages;
    for (size_t i = 0; i < moves.count; i++) {
        steps[i] = take(table, number, moves.at[i]);
        if (steps[i].effect != NO_VIEW)
            continue;
        views_study(table, steps[i].view);
        drains |= table->views.at[steps[i].view].drains;
    }
    size_t first = table->leaps.count;
    for (size_t i = 0; i < moves.count; i++)
        if (steps[i].effect != NO_VIEW)
            add_leap(table, first, steps[i]);
    for (size_t i = 0; i < moves.count; i++) {
        view later = table->views.at[steps[i].view];
        for (uint32_t k = 0; steps[i].effect == NO_VIEW && k < later.leap_count; k++)
            add_leap(table, first, table->leaps.at[later.first_leap + k]);
    }
    view *own = &table->views.at[number];
    own->first_leap = (uint32_t)first;
    own->leap_count = (uint32_t)(table->leaps.count - first);
    own->drains = drains;
    own->is_studied = true;
    free(moves.at);
}

static bool can_end_with(const view_table *table, uint32_t number, const leap *taken)
{
    const view *from = &table->views.at[number];
    for (uint32_t i = 0; taken && i < from->leap_count; i++)
        if (memcmp(&table->leaps.at[from->first_leap + i], taken, sizeof *taken) == 0)
            return true;
    return !taken && from->drains;
}

void views_trace(view_table *table, uint32_t number, const leap *taken, move_list *moves)
{
    if (!taken && !table->views.at[number].messages)
        return;
    move_list choices = moves_of(table, number);
    for (size_t i = 0; i < choices.count; i++) {
        leap step = take(table, number, choices.at[i]);
        if (step.effect == NO_VIEW ? !can_end_with(table, step.view, taken)
                                   : !taken || memcmp(&step, taken, sizeof step) != 0)
            continue;
        LMX_PUSH(*moves, choices.at[i]);
        if (step.effect == NO_VIEW)
            views_trace(table, step.view, taken, moves);
        break;
    }
    free(choices.at);
}

void views_open(view_table *table, model *m)
{
    *table = (view_table){m, .scratch = state_new(m)};
    index_reserve(&table->arrival_index, 1);
}

size_t views_memory(const view_table *table)
{
    return intern_memory(&table->view_set) + intern_memory(&table->effects) +
           table->views.count * sizeof(view) + table->leaps.count * sizeof(leap) +
           table->arrivals.count * sizeof(arrival) + index_memory(&table->arrival_index);
}

void views_close(view_table *table)
{
    intern_free(&table->view_set);
    intern_free(&table->effects);
    state_free(&table->scratch);
    free(table->views.at);
    free(table->words.at);
    free(table->leaps.at);
    free(table->arrivals.at);
    index_free(&table->arrival_index);
}
