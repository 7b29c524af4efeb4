#include "check/search/search.h"

#define NO_STATE UINT32_MAX

/* A broken algorithm may have no end of states. So once the gravest failure is known, the others
 * are looked for only a little longer. */
enum { STATES_BETWEEN_TICKS = 1024, STATES_AFTER_THE_WORST = 2000000, MOST_STATES = 2000000000 };

#define UNSAFE (BROKEN(PROPERTY_SERVICE) - 1)

/* The goals: a state where a run may end; and, with no exit, one where nobody is kept out. */
enum { MAY_END = 1, LETS_IN = 2, BOTH_GOALS = MAY_END | LETS_IN };
/* A mark on an edge's target. */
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
    /* Progress from each state that was not known to be hopeful when it was expanded: the targets,
     * then how many they are, then the state. */
    LMX_ARRAY(uint32_t) edges;
    bool expanding;
    uint32_t current;
    size_t first_edge; /* of that state */
    size_t most_states;
    sighting first[PROPERTY_COUNT];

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
    }
    return number;
}

static void sight(explorer *e, unsigned broken, sighting where)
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

static void expand(explorer *e)
{
    size_t first_edge = e->first_edge = e->edges.count;
    load(e, e->current);
    bool hopeful = model_may_end(e->model, &e->here, &e->moves);
    if (hopeful)
        sight(e, model_broken_at_end(e->model, &e->here), (sighting){e->current});
    for (size_t i = 0; i < e->moves.count; i++) {
        move chosen = e->moves.at[i];
        state_copy(e->model, &e->next, &e->here);
        unsigned broken = model_apply(e->model, &e->next, chosen);
        if (broken)
            sight(e, broken, (sighting){e->current, chosen});
        uint32_t target = add_state(e, &e->next, e->current);
        if (chosen.sure)
            LMX_PUSH(e->edges, target | (chosen.verb == DO_EXIT ? BY_EXIT : 0));
    }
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

/* Most edges lead to later states, so a few sweeps from the back are enough. */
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
            sight(e,
                  (e->hopeful.at[state] & MAY_END ? 0 : BROKEN(model_liveness(e->model))) |
                      (e->hopeful.at[state] & LETS_IN ? 0 : BROKEN(PROPERTY_CONCURRENCY)),
                  (sighting){state});
}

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
    progress->memory = intern_memory(&e->states) + steps_memory(&e->model->steps) +
                       (e->parents.count + e->edges.count) * sizeof(uint32_t) + e->hopeful.count;
    return e->search->tick(progress, e->search->argument) && e->parents.count < e->most_states;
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
         e->current++)
        expand(e);
}

/* Forgets the expansion that was cut short, and makes room for the report. */
static void recover_memory(explorer *e)
{
    e->edges.count = e->first_edge;
    if (e->current < e->hopeful.count)
        e->hopeful.at[e->current] = BOTH_GOALS;
    free(e->states.slots);
    e->states.slots = NULL;
}

void search_exhaustively(search *s)
{
    model *m = s->model;
    explorer e = {s, m, .most_states = MOST_STATES, .here = state_new(m), .next = state_new(m)};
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
    if (s->broken) {
        s->gravest = (property)__builtin_ctz(s->broken);
        s->witness = path_to(&e, e.first[s->gravest]);
    }
    intern_free(&e.states);
    state_free(&e.here);
    state_free(&e.next);
    void *blocks[] = {e.parents.at, e.initial_states.at, e.hopeful.at,
                      e.edges.at,   e.moves.at,          e.packed.at};
    for (int i = 0; i < LMX_LENGTH(blocks); i++)
        free(blocks[i]);
}
