/* A loop is fair if every move that is due in it, such as a delivery, is also made in it. For each
 * process, this looks for a fair loop through states in which that process waits.
 *
 * Any loop lies within one strongly connected component of those states, that is, a largest set in
 * which each state can reach every other. A move that is due stays due until it is made or becomes
 * impossible. So it is enough to take one state of a component, and the moves that are due there.
 * There is a fair loop exactly if each of those is made, or stops being due, somewhere in the
 * component. */
#include "check/search/starvation.h"

#define UNSEEN UINT32_MAX

typedef struct {
    uint32_t state;
    size_t edge;
} place;

typedef struct {
    const state_graph *graph;
    uint32_t count;
    /* By state. A component is named after its lowest state, which is nearest to the start. */
    uint32_t *order, *low, *component;
    place *came_from;
    LMX_ARRAY(uint32_t) open, queue;
    LMX_ARRAY(place) stack;
    system_state state;
    move_list moves;
} finder;

static size_t first_edge(const finder *f, uint32_t state)
{
    return state ? f->graph->ends.at[state - 1] : 0;
}

static void load(finder *f, uint32_t state)
{
    state_unpack(f->graph->model, &f->state, interned(f->graph->states, state, NULL));
}

static void load_moves(finder *f, uint32_t state)
{
    load(f, state);
    model_moves(f->graph->model, &f->state, &f->moves);
}

/* ---- Tarjan's algorithm, with a stack of its own ---- */

static void visit(finder *f, uint32_t state, uint32_t *visits)
{
    f->order[state] = f->low[state] = (*visits)++;
    LMX_PUSH(f->open, state);
    LMX_PUSH(f->stack, (place){state, first_edge(f, state)});
}

static void close_component(finder *f, uint32_t root)
{
    size_t first = f->open.count;
    uint32_t lowest = root;
    while (f->open.at[--first] != root)
        lowest = f->open.at[first] < lowest ? f->open.at[first] : lowest;
    for (; f->open.count > first; f->open.count--) {
        f->component[f->open.at[f->open.count - 1]] = lowest;
        f->low[f->open.at[f->open.count - 1]] = UNSEEN;
    }
}

static void find_components(finder *f, int rank)
{
    uint32_t visits = 0;
    for (uint32_t state = 0; state < f->count; state++) {
        load(f, state);
        bool waits = state_local(f->graph->model, &f->state, rank)->phase == LMX_WAITING;
        f->order[state] = waits ? UNSEEN : 0;
        f->low[state] = f->component[state] = UNSEEN;
    }
    for (uint32_t root = 0; root < f->count; root++) {
        if (f->order[root] == UNSEEN)
            visit(f, root, &visits);
        while (f->stack.count) {
            place *top = &f->stack.at[f->stack.count - 1];
            if (top->edge == f->graph->ends.at[top->state]) {
                if (f->low[top->state] == f->order[top->state])
                    close_component(f, top->state);
                f->stack.count--;
                continue;
            }
            uint32_t target = f->graph->targets.at[top->edge];
            if (target < f->count && f->order[target] == UNSEEN) {
                visit(f, target, &visits); /* and this edge comes up again afterwards */
                continue;
            }
            if (target < f->count && f->low[target] < f->low[top->state])
                f->low[top->state] = f->low[target];
            top->edge++;
        }
    }
}

/* ---- A fair loop ---- */

static bool is_same_duty(move a, move b)
{
    return a.sure && b.sure && a.verb == b.verb && a.rank == b.rank &&
           (a.verb != DO_DELIVER || a.value == b.value);
}

static bool is_due(const move_list *moves, move duty)
{
    for (size_t i = 0; i < moves->count; i++)
        if (is_same_duty(moves->at[i], duty))
            return true;
    return false;
}

static void add_way(finder *f, uint32_t from, place last, move_list *moves)
{
    f->stack.count = 0;
    for (LMX_PUSH(f->stack, last); last.state != from;)
        LMX_PUSH(f->stack, last = f->came_from[last.state]);
    while (f->stack.count) {
        last = f->stack.at[--f->stack.count];
        load_moves(f, last.state);
        LMX_PUSH(*moves, f->moves.at[last.edge - first_edge(f, last.state)]);
    }
}

/* Adds to `moves` a shortest way from *at that stays in its component, and moves *at to its end.
 * The way ends once the move `duty` has been made, or is no longer due. If `duty` is NULL, it ends
 * at the component's first state. Returns whether there is such a way. */
static bool walk(finder *f, uint32_t *at, const move *duty, move_list *moves)
{
    uint32_t from = *at, home = f->component[from];
    bool found = false;
    f->queue.count = 0;
    LMX_PUSH(f->queue, from);
    f->order[from] = UNSEEN;
    for (size_t next = 0; next < f->queue.count && !found; next++) {
        uint32_t state = f->queue.at[next];
        load_moves(f, state);
        if ((found = duty && !is_due(&f->moves, *duty))) {
            add_way(f, from, f->came_from[ *at = state], moves);
            break;
        }
        for (size_t i = 0; i < f->moves.count && !found; i++) {
            place step = {state, first_edge(f, state) + i};
            uint32_t target = f->graph->targets.at[step.edge];
            if (target >= f->count || f->component[target] != home)
                continue;
            if ((found = duty ? is_same_duty(f->moves.at[i], *duty) : target == home)) {
                add_way(f, from, step, moves);
                *at = target;
            } else if (f->order[target] != UNSEEN) {
                f->order[target] = UNSEEN;
                f->came_from[target] = step;
                LMX_PUSH(f->queue, target);
            }
        }
    }
    for (size_t i = 0; i < f->queue.count; i++)
        f->order[f->queue.at[i]] = 0;
    return found;
}

/* Tries to build one from `home`: it deals with each move that is due there, and then walks
 * back. */
static bool has_fair_loop(finder *f, uint32_t home, move_list *moves)
{
    move_list duties = {0};
    load(f, home);
    model_moves(f->graph->model, &f->state, &duties);
    uint32_t at = home;
    bool is_fair = true;
    moves->count = 0;
    for (size_t i = 0; i < duties.count && is_fair; i++) {
        load_moves(f, at);
        if (is_due(&f->moves, duties.at[i]) && !is_due(moves, duties.at[i]))
            is_fair = walk(f, &at, &duties.at[i], moves);
    }
    free(duties.at);
    return is_fair && ((at == home && moves->count) || walk(f, &at, NULL, moves));
}

bool find_starvation(const state_graph *graph, starving_loop *loop)
{
    finder f = {graph, (uint32_t)graph->ends.count, .state = state_new(graph->model)};
    f.order = lmx_allocate(3 * (size_t)f.count, sizeof(uint32_t));
    f.low = f.order + f.count;
    f.component = f.low + f.count;
    f.came_from = lmx_allocate(f.count, sizeof(place));
    move_list moves = {0};
    *loop = (starving_loop){.state = f.count};
    for (int rank = 0; rank < graph->model->size; rank++) {
        find_components(&f, rank);
        for (uint32_t state = 0; state < loop->state; state++) {
            if (f.component[state] != state || !has_fair_loop(&f, state, &moves))
                continue;
            move_list former = loop->moves;
            *loop = (starving_loop){rank, state, moves};
            moves = former;
        }
    }
    state_free(&f.state);
    void *blocks[] = {f.order,    f.came_from, f.open.at, f.queue.at,
                      f.stack.at, f.moves.at,  moves.at};
    for (int i = 0; i < LMX_LENGTH(blocks); i++)
        free(blocks[i]);
    return loop->state < f.count;
}
