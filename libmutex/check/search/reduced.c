/* The reduced search. It is breadth first, like the full one, but it moves by leaps (see
 * model/views.h), and so meets far fewer states. A layer is the states that a given number of leaps
 * reach. Only the current layer and the next are kept whole.
 *
 * Leaps keep the order of all requests, entries and exits. So if any run breaks exclusion, capacity
 * or fairness, a run of leaps does too, and overtaking is counted correctly. If the layers come to
 * an end, no run goes on for ever. Then service and concurrency can fail only in a state where all
 * messages have arrived, and `view.drains` tells whether there is one.
 *
 * All cores expand a layer together, and take no locks. For that they may only read the tables of
 * views and steps. Adding to those tables is called learning, and a function does it only if its
 * `learn` is true. A state that needs something new is left over, and one thread then expands it
 * again, with `learn` set. Most steps are soon known, so few states are left over. */
#include "base/random.h"
#include "check/model/views.h"
#include "check/search/cores.h"
#include "check/search/search.h"

enum { BATCH = 1 << 15, SUCCESSORS_A_STATE = 12, FEW = 256, STATES_AFTER_A_FAILURE = 200000 };

/* A state is a row of words: first these, then a view for each rank, then for each rank how many
 * entries have overtaken it. Two rows are the same state if they agree from ENTRY_TIME to the last
 * view. ENTRY_TIME and ENTRY_RANK are the timestamp of the request that entered last. */
enum { PARENT, CHOICE, ENTRY_TIME, ENTRY_RANK, PLACES_TAKEN, VIEWS };
enum { RANK_BITS = 8, LEAPS_AN_ENTRY_AND_PROCESS = 12, MOST_PLACES = 10 };

typedef LMX_ARRAY(uint32_t) word_list;

/* How a state was reached: the number of another, and a rank with the index of its leap. */
typedef struct {
    uint32_t parent, choice;
} origin;

/* The successors that one thread has found, each with the shard that it belongs to. */
typedef struct {
    word_list rows, left_over;
    LMX_ARRAY(unsigned char) shards;
} slice;

/* A part of the next layer. */
typedef struct {
    word_list rows;
    size_t count;
    hash_index index;
} shard;

typedef struct {
    search *search;
    model *model;
    view_table table;
    size_t size, width;
    word_list layer, roots;
    size_t first_number;     /* of the layer's states */
    size_t batch, batch_end; /* within the layer */
    size_t most_states;
    LMX_ARRAY(origin) origins;
    origin first[PROPERTY_COUNT]; /* a choice of NO_VIEW drains every view */
    slice slices[PARTS + 1];      /* the last is for the states that were left over */
    shard shards[PARTS];
} leaper;

static uint64_t hash_of(const leaper *l, const uint32_t *row)
{
    uint64_t hash = 0;
    for (size_t i = ENTRY_TIME; i < VIEWS + l->size; i++)
        hash = (hash + row[i]) * 0x9e3779b97f4a7c15U;
    return lmx_scramble(hash);
}

/* Notes that the properties in `broken` fail at `where`, and keeps the first such place for each.
 * That writes to shared data, which needs `learn`. Without it, a failure is not noted and this
 * returns false, so that the state is left over. */
static bool note_failure(leaper *l, unsigned broken, origin where, bool learn)
{
    if (!learn || !broken)
        return !broken;
    for (int which = 0; which < PROPERTY_COUNT; which++)
        if (broken & ~l->search->broken & BROKEN(which))
            l->first[which] = where;
    if (!l->search->broken)
        l->most_states = l->origins.count + STATES_AFTER_A_FAILURE;
    l->search->broken |= broken;
    return true;
}

static void find_locals(const leaper *l, const uint32_t *row, system_state *state)
{
    for (size_t rank = 0; rank < l->size; rank++)
        state->locals[rank] = l->table.views.at[row[VIEWS + rank]].local;
}

/* The properties that are broken if the processes stand like this, and no message is in flight. */
static unsigned broken_at_rest(const leaper *l, const system_state *state)
{
    bool waits = false, holds = false;
    for (int rank = 0; rank < l->model->size; rank++) {
        waits |= state_local(l->model, state, rank)->phase == LMX_WAITING;
        holds |= state_local(l->model, state, rank)->held;
    }
    return (waits && !holds ? BROKEN(PROPERTY_SERVICE) | BROKEN(DEAD_END) : 0) |
           (model_keeps_out(l->model, state) ? BROKEN(PROPERTY_CONCURRENCY) : 0);
}

/* `row` is a copy of a state. This turns it into the state after the leap in row[CHOICE]. Returns
 * false if that needs learning, and `learn` is not set. */
static bool make_leap(leaper *l, uint32_t *row, system_state *state, bool learn)
{
    const model *m = l->model;
    uint32_t *views = row + VIEWS, *passed = views + l->size;
    int rank = (int)(row[CHOICE] % (1 << RANK_BITS));
    bool was_spent = l->table.views.at[views[rank]].timeless == views[rank];
    leap taken =
        l->table.leaps.at[l->table.views.at[views[rank]].first_leap + (row[CHOICE] >> RANK_BITS)];
    const effect *seen = views_effect(&l->table, taken);
    views[rank] = taken.view;
    row[PLACES_TAKEN] |= seen->place;
    for (uint32_t i = 0; i < seen->sent_count; i++) {
        uint32_t *to = &views[m->steps.messages.at[seen->sent[i]].to];
        if ((*to = views_with_message(&l->table, *to, seen->sent[i], learn)) == NO_VIEW)
            return false;
    }
    find_locals(l, row, state);
    bool spends = !was_spent && model_clocks_are_spent(m, state);
    for (size_t other = 0; spends && other < l->size; other++)
        if ((views[other] = views_timeless(&l->table, views[other], learn)) == NO_VIEW)
            return false;
    count_overtaking(m, state, seen->entered, passed);
    if (!seen->entered)
        return true;
    state->last_entry = (lmx_stamp){row[ENTRY_TIME], (int32_t)row[ENTRY_RANK]};
    unsigned broken = model_enter(m, state, (lmx_stamp){seen->asked_at, rank});
    row[ENTRY_TIME] = (uint32_t)state->last_entry.time;
    row[ENTRY_RANK] = (uint32_t)state->last_entry.rank;
    return note_failure(l, broken, (origin){row[PARENT], row[CHOICE]}, learn);
}

/* Adds to `out` every state that is one leap from this one of the layer. Without `learn` it may not
 * allocate either, so it also returns false if `out` is full. */
static bool add_successors(leaper *l, size_t index, slice *out, bool learn)
{
    const uint32_t *row = l->layer.at + index * l->width;
    uint32_t locals[l->size], number = (uint32_t)(l->first_number + index);
    system_state state = {locals};
    bool drains = true;
    for (uint32_t rank = 0; rank < l->size; rank++) {
        if (learn)
            views_study(&l->table, row[VIEWS + rank]);
        view own = l->table.views.at[row[VIEWS + rank]];
        if (learn) {
            LMX_RESERVE(out->shards, out->shards.count + own.leap_count);
            LMX_RESERVE(out->rows, out->shards.room * l->width);
        }
        if (!own.is_studied || out->shards.count + own.leap_count > out->shards.room)
            return false;
        drains &= own.drains;
        for (uint32_t i = 0; i < own.leap_count; i++) {
            if (row[PLACES_TAKEN] &
                views_effect(&l->table, l->table.leaps.at[own.first_leap + i])->place)
                continue;
            uint32_t *next = out->rows.at + out->shards.count * l->width;
            memcpy(next, row, l->width * sizeof *row);
            next[PARENT] = number;
            next[CHOICE] = i << RANK_BITS | rank;
            if (!make_leap(l, next, &state, learn))
                return false;
            out->shards.at[out->shards.count++] = (unsigned char)((hash_of(l, next) >> 32) % PARTS);
        }
    }
    find_locals(l, row, &state);
    return !drains || note_failure(l, broken_at_rest(l, &state), (origin){number, NO_VIEW}, learn);
}

/* Expands one part of the batch. Several threads run this at once, so it learns nothing. */
static void expand_slice(void *searcher, int part)
{
    leaper *l = searcher;
    slice *out = &l->slices[part];
    size_t count = l->batch_end - l->batch;
    for (size_t i = count * (size_t)part / PARTS; i < count * (size_t)(part + 1) / PARTS; i++) {
        size_t before = out->shards.count;
        if (add_successors(l, l->batch + i, out, false))
            continue;
        out->shards.count = before;
        out->left_over.at[out->left_over.count++] = (uint32_t)(l->batch + i);
    }
}

typedef struct {
    const leaper *leaper;
    const uint32_t *known_rows, *row;
} wanted_state;

static bool is_state(const void *key, uint32_t number)
{
    const wanted_state *wanted = key;
    const leaper *l = wanted->leaper;
    return memcmp(wanted->known_rows + number * l->width + ENTRY_TIME, wanted->row + ENTRY_TIME,
                  (VIEWS - ENTRY_TIME + l->size) * sizeof *wanted->row) == 0;
}

/* If the shard has this state already, it keeps the larger count of overtaking for each rank. */
static void add_row(const leaper *l, shard *s, const uint32_t *row)
{
    uint32_t hash = (uint32_t)hash_of(l, row);
    uint64_t *slot = index_slot(&s->index, hash, is_state, &(wanted_state){l, s->rows.at, row});
    if (!*slot) {
        memcpy(s->rows.at + s->count * l->width, row, l->width * sizeof *row);
        slot_fill(slot, hash, s->count++);
        return;
    }
    uint32_t *known = s->rows.at + slot_number(slot) * l->width;
    for (size_t i = VIEWS + l->size; i < l->width; i++)
        known[i] = row[i] > known[i] ? row[i] : known[i];
}

/* A state's hash picks its shard, and one thread fills each shard. So equal states meet, and no
 * lock is needed. */
static void fill_shard(void *searcher, int part)
{
    leaper *l = searcher;
    shard *s = &l->shards[part];
    for (const slice *in = l->slices; in <= l->slices + PARTS; in++) {
        const unsigned char *at = in->shards.at, *end = at + in->shards.count;
        for (; at < end && (at = memchr(at, part, (size_t)(end - at))); at++)
            add_row(l, s, in->rows.at + (size_t)(at - in->shards.at) * l->width);
    }
}

/* Does `work` for every part. A small batch is not worth starting threads for. */
static void share_out(leaper *l, void (*work)(void *, int))
{
    if (l->batch_end - l->batch > FEW)
        on_every_core(work, l);
    for (int part = 0; l->batch_end - l->batch <= FEW && part < PARTS; part++)
        work(l, part);
}

/* The threads that fill the shards may not allocate, so this makes room for all that may come. */
static void make_room_in_shards(leaper *l)
{
    size_t coming[PARTS] = {0};
    for (const slice *in = l->slices; in <= l->slices + PARTS; in++) {
        l->search->progress.steps += in->shards.count;
        for (size_t i = 0; i < in->shards.count; i++)
            coming[in->shards.at[i]]++;
    }
    for (int part = 0; part < PARTS; part++) {
        shard *s = &l->shards[part];
        LMX_RESERVE(s->rows, (s->count + coming[part]) * l->width);
        index_reserve(&s->index, s->count + coming[part]);
    }
}

static void expand_batch(leaper *l)
{
    size_t share = (l->batch_end - l->batch) / PARTS + 1;
    for (slice *out = l->slices; out <= l->slices + PARTS; out++) {
        out->shards.count = out->left_over.count = 0;
        LMX_RESERVE(out->left_over, share);
        LMX_RESERVE(out->shards, share * SUCCESSORS_A_STATE);
        LMX_RESERVE(out->rows, out->shards.room * l->width);
    }
    share_out(l, expand_slice);
    for (const slice *in = l->slices; in < l->slices + PARTS; in++)
        for (size_t i = 0; i < in->left_over.count; i++)
            add_successors(l, in->left_over.at[i], &l->slices[PARTS], true);
    make_room_in_shards(l);
    share_out(l, fill_shard);
}

static void next_layer(leaper *l)
{
    l->first_number = l->origins.count;
    l->layer.count = 0;
    for (shard *s = l->shards; s < l->shards + PARTS; s++) {
        LMX_RESERVE(l->layer, l->layer.count + s->count * l->width);
        for (size_t i = 0; i < s->count; i++, l->layer.count += l->width) {
            const uint32_t *row = memcpy(l->layer.at + l->layer.count, s->rows.at + i * l->width,
                                         l->width * sizeof *row);
            LMX_PUSH(l->origins, (origin){row[PARENT], row[CHOICE]});
            note_overtaking(l->search, row + VIEWS + l->size);
        }
        s->count = 0;
        index_free(&s->index);
    }
}

/* Reports progress, and returns whether the search should go on. */
static bool tick(leaper *l)
{
    search_progress *progress = &l->search->progress;
    size_t words = l->layer.count;
    for (const shard *s = l->shards; s < l->shards + PARTS; s++)
        words += s->count * l->width + index_memory(&s->index) / sizeof(uint32_t);
    progress->states = l->origins.count;
    progress->memory = views_memory(&l->table) + steps_memory(&l->model->steps) +
                       l->origins.count * sizeof(origin) + words * sizeof(uint32_t);
    l->search->out_of_budget = !l->search->tick(progress, l->search->argument);
    return !l->search->out_of_budget && l->origins.count < l->most_states;
}

static size_t count_entries(const model *m)
{
    size_t entries = 0;
    for (int rank = 0; rank < m->size; rank++)
        entries += (size_t)m->rules.entries[rank];
    return entries;
}

/* The search gives up at this depth. That is far more leaps than any run needs, unless it can go on
 * for ever. */
static size_t most_layers(const model *m)
{
    return (count_entries(m) + 1) * LEAPS_AN_ENTRY_AND_PROCESS * (size_t)m->size;
}

static void explore(void *searcher)
{
    leaper *l = searcher;
    search *s = l->search;
    views_open(&l->table, l->model);
    system_state start = state_new(l->model);
    model_initial_state(l->model, 0, &start);
    while (l->roots.count < l->width)
        LMX_PUSH(l->roots, 0);
    for (size_t rank = 0; rank < l->size; rank++)
        l->roots.at[VIEWS + rank] = views_of_state(&l->table, &start, (int)rank);
    state_free(&start);
    while (l->layer.count < l->width)
        LMX_PUSH(l->layer, l->roots.at[l->layer.count]);
    LMX_PUSH(l->origins, (origin){0});

    for (; s->progress.depth < most_layers(l->model); s->progress.depth++) {
        size_t count = l->layer.count / l->width;
        for (l->batch = 0; l->batch < count; l->batch = l->batch_end) {
            l->batch_end = count - l->batch > BATCH ? l->batch + BATCH : count;
            if (!tick(l))
                return;
            expand_batch(l);
        }
        next_layer(l);
        if ((s->complete = !l->layer.count))
            return;
    }
}

static void trace_leap(leaper *l, uint32_t *row, uint32_t choice, move_list *moves)
{
    uint32_t locals[l->size], from = row[VIEWS + choice % (1 << RANK_BITS)];
    leap taken = l->table.leaps.at[l->table.views.at[from].first_leap + (choice >> RANK_BITS)];
    views_trace(&l->table, from, &taken, moves);
    row[CHOICE] = choice;
    make_leap(l, row, &(system_state){locals}, true);
}

/* Follows the parents back to the start, and then takes the leaps again, to list their moves. */
static path path_to(leaper *l, origin end)
{
    path found = {0};
    word_list choices = {0};
    for (uint32_t state = end.parent; state; state = l->origins.at[state].parent)
        LMX_PUSH(choices, l->origins.at[state].choice);
    while (choices.count)
        trace_leap(l, l->roots.at, choices.at[--choices.count], &found.moves);
    if (end.choice != NO_VIEW)
        trace_leap(l, l->roots.at, end.choice, &found.moves);
    for (size_t rank = 0; end.choice == NO_VIEW && rank < l->size; rank++)
        views_trace(&l->table, l->roots.at[VIEWS + rank], NULL, &found.moves);
    free(choices.at);
    return found;
}

bool search_can_reduce(const model *m)
{
    const lmx_algorithm *algorithm = m->rules.scenario->spec.algorithm;
    return scenario_family(m->rules.scenario)->is_lock && !algorithm->timer &&
           !algorithm->invariant && !(algorithm->traits & LMX_LOCK_STEP) && !m->rules.drops &&
           !m->rules.crashes && !m->rules.traitors && !model_is_unlimited(m);
}

int search_places(const model *m)
{
    unsigned needed = LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS,
             traits = m->rules.scenario->spec.algorithm->traits & (needed | LMX_READS_CLOCK);
    return traits == needed && !m->rules.skew && count_entries(m) <= MOST_PLACES
               ? (int)count_entries(m)
               : 0;
}

void search_by_leaps(search *s)
{
    size_t size = (size_t)s->model->size;
    leaper *l = lmx_allocate(1, sizeof *l);
    *l = (leaper){s, s->model, .size = size, .width = VIEWS + 2 * size, .most_states = MOST_STATES};
    s->reduced = true;
    s->out_of_memory = !search_within_memory(explore, l);
    s->progress.states = l->origins.count;
    for (int part = 0; part <= PARTS; part++) {
        free(l->slices[part].rows.at);
        free(l->slices[part].left_over.at);
        free(l->slices[part].shards.at);
    }
    for (int part = 0; part < PARTS; part++) {
        free(l->shards[part].rows.at);
        index_free(&l->shards[part].index);
    }
    free(l->layer.at);
    if (s->broken && !s->model->rules.places) {
        s->gravest = (property)__builtin_ctz(s->broken);
        s->witness = path_to(l, l->first[s->gravest]);
    }
    views_close(&l->table);
    free(l->roots.at);
    free(l->origins.at);
    free(l);
}
