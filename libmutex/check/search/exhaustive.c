/* The full search: breadth first, through every state.
 *
 * Too many inside is seen at the move that causes it. A process that waits for ever is not, since
 * that depends on all that can follow. So the search also keeps the edges of sure moves, those that
 * must happen in the end. Afterwards, spread_hope finds the states from which they cannot lead to a
 * good end. */
#include "check/search/search.h"
#include "check/search/starvation.h"

#define NO_STATE UINT32_MAX

/* A broken algorithm may have no end of states. So once the gravest failure is known, the others
 * are looked for only a little longer. */
enum { STATES_BETWEEN_TICKS = 1024, STATES_AFTER_THE_WORST = 2000000 };
/* With clocks and no end of entries, no state comes back. Then only a failure can be found. */
enum { STATES_WITHOUT_END = 1000000 };

/* The properties that are graver than service, such as exclusion. */
#define UNSAFE (BROKEN(PROPERTY_SERVICE) - 1)

/* From every state, sure moves must be able to reach two goals. MAY_END is a state in which a run
 * may end. LETS_IN is one in which nobody is kept out needlessly, and the way there may not use an
 * exit. A state is hopeful if it can reach both. */
enum { MAY_END = 1, LETS_IN = 2, BOTH_GOALS = MAY_END | LETS_IN };
/* Set in an edge's target if the move is an exit. */
#define BY_EXIT 0x80000000U

/* A failure: a state, or a move from it. */
typedef struct {
    uint32_t state;
    move last; /* DO_INIT for none */
} sighting;

typedef struct {
    search *search;
    model *model;
    intern_set states;
    LMX_ARRAY(uint32_t) parents, initial_states; /* an initial state has no parent */
    LMX_ARRAY(unsigned char) hopeful; /* for each state, the goals that progress can lead to */
    /* The sure moves of each expanded state in which a run may not end. A state adds the targets of
     * its moves, then their count, then its own number, so that this can be read from the back. */
    LMX_ARRAY(uint32_t) edges;
    bool expanding;
    uint32_t current;
    size_t first_edge; /* of that state */
    size_t most_states;
    sighting first[PROPERTY_COUNT];

    bool is_unlimited;
    state_graph graph; /* kept only if entries are unlimited, to look for starvation */
    starving_loop loop;
    /* Overtaking is counted only for a mutex, with a limit on entries. `passed` has a count for
     * each state and rank; see count_overtaking. If a count grows after its state was expanded, the
     * state's successors must hear of that, so it is listed in `outdated`. */
    bool counts_overtaking;
    LMX_ARRAY(uint32_t) passed, outdated;

    system_state here, next;
    move_list moves;
    lmx_text packed;
} explorer;

static uint32_t add_state(explorer *e, const system_state *state, uint32_t parent)
{
    state_pack(e->model, state, &e->packed);
    uint32_t number = intern(&e->states, e->packed.at, e->packed.count);
    if (number >= e->parents.count) {
        LMX_PUSH(e->parents, parent);
        LMX_PUSH(e->hopeful,
                 BOTH_GOALS); /* nothing is held against a state that is never expanded */
        for (int rank = 0; e->counts_overtaking && rank < e->model->size; rank++)
            LMX_PUSH(e->passed, 0);
    }
    return number;
}

/* Notes that the properties in `broken` fail at `where`, and keeps the first such place for
 * each. */
static void note_failure(explorer *e, unsigned broken, sighting where)
{
    for (int which = 0; which < PROPERTY_COUNT; which++)
        if (broken & ~e->search->broken & BROKEN(which))
            e->first[which] = where;
    if (broken & UNSAFE && !(e->search->broken & UNSAFE))
        e->most_states = e->parents.count + STATES_AFTER_THE_WORST;
    e->search->broken |= broken;
}

static void load(explorer *e, uint32_t number)
{
    state_unpack(e->model, &e->here, interned(&e->states, number, NULL));
    model_moves(e->model, &e->here, &e->moves);
}

/* Carries the counts of overtaking along the move from `from` that has just made e->next, which is
 * state `to`. Of all the ways to a state, the worst counts. */
static void hand_on_overtaking(explorer *e, uint32_t from, uint32_t to)
{
    size_t size = (size_t)e->model->size;
    uint32_t passed[size]; /* NOLINT(clang-analyzer-core.VLASize): a model has processes */
    uint32_t *known = e->passed.at + to * size;
    bool has_grown = false;
    memcpy(passed, e->passed.at + from * size, sizeof passed);
    count_overtaking(e->model, &e->next, e->next.entered, passed);
    for (size_t rank = 0; rank < size; rank++) {
        has_grown |= passed[rank] > known[rank];
        known[rank] = passed[rank] > known[rank] ? passed[rank] : known[rank];
    }
    if (has_grown)
        note_overtaking(e->search, passed);
    if (has_grown && to <= e->current)
        LMX_PUSH(e->outdated, to);
}

static void update_overtaking(explorer *e)
{
    while (e->outdated.count) {
        uint32_t state = e->outdated.at[--e->outdated.count];
        load(e, state);
        for (size_t i = 0; i < e->moves.count; i++) {
            state_copy(e->model, &e->next, &e->here);
            model_apply(e->model, &e->next, e->moves.at[i]);
            hand_on_overtaking(e, state, add_state(e, &e->next, state));
        }
    }
}

static void expand(explorer *e)
{
    size_t first_edge = e->first_edge = e->edges.count;
    load(e, e->current);
    bool hopeful = model_may_end(e->model, &e->here, &e->moves);
    if (hopeful)
        note_failure(e, model_broken_at_end(e->model, &e->here), (sighting){e->current});
    for (size_t i = 0; i < e->moves.count; i++) {
        move chosen = e->moves.at[i];
        state_copy(e->model, &e->next, &e->here);
        unsigned broken = model_apply(e->model, &e->next, chosen);
        if (broken)
            note_failure(e, broken, (sighting){e->current, chosen});
        uint32_t target = add_state(e, &e->next, e->current);
        if (chosen.sure)
            LMX_PUSH(e->edges, target | (chosen.verb == DO_EXIT ? BY_EXIT : 0));
        if (e->is_unlimited)
            LMX_PUSH(e->graph.targets, target);
        if (e->counts_overtaking)
            hand_on_overtaking(e, e->current, target);
    }
    if (e->is_unlimited)
        LMX_PUSH(e->graph.ends, e->graph.targets.count);
    e->search->progress.steps += e->moves.count;
    e->hopeful.at[e->current] = hopeful                               ? BOTH_GOALS
                                : model_keeps_out(e->model, &e->here) ? 0
                                                                      : LETS_IN;
    uint32_t count = (uint32_t)(e->edges.count - first_edge);
    if (hopeful) {
        e->edges.count = first_edge;
        return;
    }
    e->search->broken |= count ? 0 : BROKEN(DEAD_END);
    LMX_PUSH(e->edges, count);
    LMX_PUSH(e->edges, e->current);
}

/* A state can reach a goal if one of its successors can. This repeats that rule until nothing
 * changes, and then reports the states that miss a goal. Most edges lead to later states, so a few
 * sweeps from the back are enough. */
static void spread_hope(explorer *e)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t end = e->edges.count; end > 0;) {
            unsigned char *goals = &e->hopeful.at[e->edges.at[end - 1]], before = *goals;
            uint32_t count = e->edges.at[end - 2];
            end -= 2 + count;
            for (uint32_t i = 0; i < count && *goals != BOTH_GOALS; i++) {
                uint32_t edge = e->edges.at[end + i];
                *goals |= e->hopeful.at[edge & ~BY_EXIT] & (edge & BY_EXIT ? MAY_END : BOTH_GOALS);
            }
            changed |= *goals != before;
        }
    }
    for (uint32_t state = 0; state < e->hopeful.count; state++)
        if (e->hopeful.at[state] != BOTH_GOALS)
            note_failure(e,
                         (e->hopeful.at[state] & MAY_END ? 0 : BROKEN(model_liveness(e->model))) |
                             (e->hopeful.at[state] & LETS_IN ? 0 : BROKEN(PROPERTY_CONCURRENCY)),
                         (sighting){state});
}

/* Moves are not stored, to save memory. This finds one again, by trying each of the parent's. */
static move move_between(explorer *e, uint32_t parent, uint32_t child)
{
    size_t length;
    const unsigned char *wanted = interned(&e->states, child, &length);
    load(e, parent);
    for (size_t i = 0;; i++) {
        state_copy(e->model, &e->next, &e->here);
        model_apply(e->model, &e->next, e->moves.at[i]);
        state_pack(e->model, &e->next, &e->packed);
        if (e->packed.count == length && memcmp(e->packed.at, wanted, length) == 0)
            return e->moves.at[i];
    }
}

static size_t depth_of(const explorer *e, uint32_t state)
{
    size_t depth = 0;
    while ((state = e->parents.at[state]) != NO_STATE)
        depth++;
    return depth;
}

static path path_to(explorer *e, sighting end)
{
    path found = {0};
    size_t depth = depth_of(e, end.state);
    found.moves = (move_list){lmx_allocate(depth + 1, sizeof(move)), depth, depth + 1};
    uint32_t state = end.state;
    for (size_t i = depth; i-- > 0; state = e->parents.at[state])
        found.moves.at[i] = move_between(e, e->parents.at[state], state);
    while (e->initial_states.at[found.initial_state] != state)
        found.initial_state++;
    if (end.last.verb != DO_INIT)
        LMX_PUSH(found.moves, end.last);
    return found;
}

static path path_so_far(void *searcher)
{
    explorer *e = searcher;
    return e->expanding ? path_to(e, (sighting){e->current}) : (path){e->initial_states.count};
}

static bool tick(explorer *e)
{
    search_progress *progress = &e->search->progress;
    progress->states = e->parents.count;
    progress->depth = depth_of(e, (uint32_t)e->parents.count - 1);
    progress->memory =
        intern_memory(&e->states) + steps_memory(&e->model->steps) +
        (e->parents.count + e->edges.count + e->passed.count + e->graph.targets.count) *
            sizeof(uint32_t) +
        e->hopeful.count + e->graph.ends.count * LOOP_BYTES_A_STATE;
    e->search->out_of_budget = !e->search->tick(progress, e->search->argument);
    return !e->search->out_of_budget && e->parents.count < e->most_states;
}

static void explore(void *searcher)
{
    explorer *e = searcher;
    do {
        model_initial_state(e->model, e->initial_states.count, &e->here);
        LMX_PUSH(e->initial_states, add_state(e, &e->here, NO_STATE));
    } while ((double)e->initial_states.count < model_initial_state_count(e->model));
    e->expanding = true;
    for (; e->current < e->parents.count && ((e->current + 1) % STATES_BETWEEN_TICKS || tick(e));
         e->current++) {
        expand(e);
        update_overtaking(e);
    }
}

static void look_for_starvation(void *searcher)
{
    explorer *e = searcher;
    if (find_starvation(&e->graph, &e->loop))
        e->search->broken |= BROKEN(STARVATION);
}

static path path_round_loop(explorer *e)
{
    path found = path_to(e, (sighting){e->loop.state});
    for (size_t i = 0; i < e->loop.moves.count; i++)
        LMX_PUSH(found.moves, e->loop.moves.at[i]);
    e->search->starved = e->loop.rank;
    e->search->loop = e->loop.moves.count;
    return found;
}

/* After memory has run out: forgets the expansion that was cut short, and frees the hash table, so
 * that there is room to write the report. */
static void recover_memory(explorer *e)
{
    e->edges.count = e->first_edge;
    if (e->current < e->hopeful.count)
        e->hopeful.at[e->current] = BOTH_GOALS;
    index_free(&e->states.index);
}

void search_exhaustively(search *s)
{
    model *m = s->model;
    explorer e = {s, m, .most_states = MOST_STATES, .here = state_new(m), .next = state_new(m)};
    const lmx_algorithm *algorithm = m->rules.scenario->spec.algorithm;
    e.is_unlimited = model_is_unlimited(m);
    e.counts_overtaking = !e.is_unlimited && algorithm->family == LMX_MUTEX;
    e.graph = (state_graph){m, &e.states};
    if (e.is_unlimited && algorithm->traits & (LMX_READS_CLOCK | LMX_STAMPS_REQUESTS))
        e.most_states = STATES_WITHOUT_END;
    s->path_so_far = path_so_far;
    s->searcher = &e;
    s->out_of_memory = !search_within_memory(explore, &e);
    s->searcher = NULL;
    if (s->out_of_memory)
        recover_memory(&e);
    if (e.parents.count)
        tick(&e);
    s->complete = !s->out_of_memory && e.current == e.parents.count;
    spread_hope(&e);
    if (e.is_unlimited && !search_within_memory(look_for_starvation, &e)) {
        s->out_of_memory = true;
        s->complete = false;
    }
    if (s->broken) {
        s->gravest = (property)__builtin_ctz(s->broken);
        s->witness =
            (int)s->gravest == STARVATION ? path_round_loop(&e) : path_to(&e, e.first[s->gravest]);
    }
    intern_free(&e.states);
    state_free(&e.here);
    state_free(&e.next);
    void *blocks[] = {e.parents.at,       e.initial_states.at, e.hopeful.at,   e.edges.at,
                      e.moves.at,         e.packed.at,         e.passed.at,    e.outdated.at,
                      e.graph.targets.at, e.graph.ends.at,     e.loop.moves.at};
    for (int i = 0; i < LMX_LENGTH(blocks); i++)
        free(blocks[i]);
}
