/* The random search: walks from an initial state, which pick each move at random. */
#include "base/random.h"
#include "check/search/search.h"

/* A fault that is picked is taken only once in FAULT_ODDS times. Otherwise the few faults that are
 * allowed would all be used up at the start of a walk. */
enum { FAULT_ODDS = 16, STEPS_BETWEEN_TICKS = 4096, MOST_REMEMBERED_BYTES = 64 << 20 };

typedef struct {
    search *search;
    uint64_t seed;
    size_t runs;
    system_state state;
    move_list moves;
    path taken;
    bool in_budget;
} walker;

static path path_so_far(void *searcher)
{
    walker *w = searcher;
    path taken = w->taken;
    w->taken.moves = (move_list){0};
    return taken;
}

static move pick(walker *w)
{
    for (;;) {
        move chosen = w->moves.at[lmx_random(&w->seed, (int)w->moves.count)];
        if (!(step_is_fault(chosen.verb) || chosen.fuse) || lmx_random(&w->seed, FAULT_ODDS) == 0)
            return chosen;
    }
}

static bool tick(search *s)
{
    s->progress.memory = steps_memory(&s->model->steps);
    s->out_of_budget = !s->tick(&s->progress, s->argument);
    return !s->out_of_budget;
}

static bool only_exits_can_help(const move_list *moves)
{
    for (size_t i = 0; i < moves->count; i++)
        if (moves->at[i].sure && moves->at[i].verb != DO_EXIT)
            return false;
    return true;
}

/* Takes one walk, and returns the properties that it breaks. A token may circle for ever, so a walk
 * also ends when there has been no request or exit for a long time. */
static unsigned walk(walker *w)
{
    model *m = w->search->model;
    size_t size = (size_t)m->size, patience = 200 + 100 * size + 20 * size * size, quiet = 0;
    w->taken.moves.count = 0;
    w->taken.initial_state = lmx_scramble(w->seed);
    patience *= model_liveness(m) == PROPERTY_SERVICE ? 1 : size;
    model_initial_state(m, w->taken.initial_state, &w->state);
    while (w->in_budget) {
        model_moves(m, &w->state, &w->moves);
        bool may_end = model_may_end(m, &w->state, &w->moves);
        if (may_end && model_broken_at_end(m, &w->state))
            return model_broken_at_end(m, &w->state);
        if (!may_end && !moves_can_progress(&w->moves))
            return BROKEN(PROPERTY_SERVICE) | BROKEN(DEAD_END);
        if (only_exits_can_help(&w->moves) && model_keeps_out(m, &w->state))
            return BROKEN(PROPERTY_CONCURRENCY);
        if (!w->moves.count || quiet++ > patience)
            return may_end ? 0 : BROKEN(model_liveness(m));
        move chosen = pick(w);
        unsigned broken = model_apply(m, &w->state, chosen);
        LMX_PUSH(w->taken.moves, chosen);
        if (broken)
            return broken;
        quiet = chosen.verb == DO_REQUEST || chosen.verb == DO_EXIT ? 0 : quiet;
        w->in_budget = ++w->search->progress.steps % STEPS_BETWEEN_TICKS || tick(w->search);
    }
    return 0;
}

/* The best witness is that of the gravest failure, and among those the shortest. */
static void keep_if_best(search *s, unsigned broken, path *taken)
{
    property gravest = (property)__builtin_ctz(broken);
    if (!s->broken || gravest < s->gravest ||
        (gravest == s->gravest && taken->moves.count < s->witness.moves.count)) {
        path former = s->witness;
        s->witness = *taken;
        *taken = former;
        s->gravest = gravest;
    }
    s->broken |= broken;
}

static void walk_all(void *searcher)
{
    walker *w = searcher;
    search *s = w->search;
    model *m = s->model;
    for (; s->progress.runs < w->runs && w->in_budget; s->progress.runs += w->in_budget) {
        unsigned broken = walk(w);
        if (broken)
            keep_if_best(s, broken, &w->taken);
        if (steps_memory(&m->steps) < MOST_REMEMBERED_BYTES)
            continue;
        if (s->broken) /* starting afresh would renumber the witness's messages */
            break;
        model_close(m);
        model_open(m, m->rules);
    }
}

void search_randomly(search *s, size_t runs, uint64_t seed)
{
    walker w = {s, seed, runs, state_new(s->model), .in_budget = true};
    s->path_so_far = path_so_far;
    s->searcher = &w;
    s->out_of_memory = !search_within_memory(walk_all, &w);
    s->searcher = NULL;
    s->complete = s->progress.runs == runs;
    state_free(&w.state);
    free(w.moves.at);
    free(w.taken.moves.at);
}
