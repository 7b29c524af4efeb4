/* Whether any timing of this run could have had more units in use than there are.
 *
 * Think of the units as coins. An entry must get its coins from the pool, which has them all at
 * first, or from exits that happened before it. If every entry can be paid for like that, no timing
 * has too many inside.
 *
 * Finding the payments is a maximum-flow problem, on a graph whose vertices are the entries and
 * exits, and whose edges are happened-before. The entries are paid for in order. If the coins in an
 * entry's reach are taken, an augmenting path makes earlier entries take other ones. If there is no
 * such path, the sections that the search has reached can all overlap, and they are the
 * violation. */
#include "verify/locks/known_exits.h"
#include "verify/verdict/properties.h"

enum { NONE = -1 };

typedef struct {
    int event;
    int first_in, first_out;
    int spare;  /* for an exit: its units that no entry has taken yet */
    int pooled; /* for an entry: its units that came from the pool */

    int search, parent; /* the latest search that reached it, and from where */
    int edge;           /* by which it did; NONE through the pool */
} vertex;

/* From an earlier vertex to a later one. */
typedef struct {
    int from, to, next_in, next_out;
    int64_t flow;
} edge;

typedef LMX_ARRAY(int) index_list;

typedef struct {
    LMX_ARRAY(vertex) vertices;
    LMX_ARRAY(edge) edges;
    index_list *by_rank; /* the vertices of each */
    index_list queue, pool_users;
    int search, pool;
} network;

/* ---- Building ---- */

static void add_edge(network *net, int from, int to)
{
    vertex *all = net->vertices.at;
    LMX_PUSH(net->edges, (edge){from, to, all[to].first_in, all[from].first_out});
    all[to].first_in = all[from].first_out = (int)net->edges.count - 1;
}

static int add_vertex(network *net, int rank, int event)
{
    index_list *own = &net->by_rank[rank];
    int index = (int)net->vertices.count;
    LMX_PUSH(net->vertices, (vertex){event, NONE, NONE});
    if (own->count)
        add_edge(net, own->at[own->count - 1], index);
    LMX_PUSH(*own, index);
    return index;
}

/* The last vertex of a list whose event is not after this one, or NONE. */
static int last_until(const network *net, index_list list, int event)
{
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (net->vertices.at[list.at[middle]].event <= event)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? list.at[low - 1] : NONE;
}

/* Adds an edge to the entry from the latest exit of each other rank that happened before it. */
static void add_causes(network *net, const known_exits *walk, int rank, int entry)
{
    for (int other = 0; other < walk->run->size; other++) {
        int cause = last_until(net, net->by_rank[other], known_exits_latest(walk, rank, other));
        if (other != rank && cause != NONE)
            add_edge(net, cause, entry);
    }
}

/* ---- Supplying ---- */

static void reach(network *net, int index, int parent, int by)
{
    vertex *v = &net->vertices.at[index];
    if (v->search == net->search)
        return;
    v->search = net->search;
    v->parent = parent;
    v->edge = by;
    LMX_PUSH(net->queue, index);
}

/* Searches breadth first from an entry for an exit with units to spare, and returns it, or NONE.
 * The search may go back along any edge. It may go forward along one that units flow through, since
 * those could come from elsewhere. So could the units that earlier entries took from the pool, but
 * those entries are tried last, since they are usually far back in the run. */
static int find_spare(network *net, int entry)
{
    const edge *edges = net->edges.at;
    net->search++;
    net->queue.count = 0;
    reach(net, entry, NONE, NONE);
    for (size_t next = 0; next < net->queue.count;) {
        int index = net->queue.at[next++];
        const vertex *v = &net->vertices.at[index];
        if (v->spare)
            return index;
        for (int e = v->first_in; e != NONE; e = edges[e].next_in)
            reach(net, edges[e].from, index, e);
        for (int e = v->first_out; e != NONE; e = edges[e].next_out)
            if (edges[e].flow)
                reach(net, edges[e].to, index, e);
        if (next < net->queue.count)
            continue;
        for (size_t i = 0; i < net->pool_users.count; i++)
            if (net->vertices.at[net->pool_users.at[i]].pooled)
                reach(net, net->pool_users.at[i], entry, NONE);
    }
    return NONE;
}

static int at_most(int amount, int64_t limit)
{
    return limit < amount ? (int)limit : amount;
}

static void draw_on_pool(network *net, int entry, int amount)
{
    if (amount && !net->vertices.at[entry].pooled)
        LMX_PUSH(net->pool_users, entry);
    net->vertices.at[entry].pooled += amount;
}

/* Moves up to `wanted` units along the path that find_spare has found, and returns how many. */
static int augment(network *net, int entry, int exit, int wanted)
{
    vertex *all = net->vertices.at;
    int amount = at_most(wanted, all[exit].spare);
    for (int i = exit; i != entry; i = all[i].parent)
        if (all[i].edge == NONE || i > all[i].parent)
            amount = at_most(amount,
                             all[i].edge == NONE ? all[i].pooled : net->edges.at[all[i].edge].flow);
    all[exit].spare -= amount;
    for (int i = exit; i != entry; i = all[i].parent) {
        if (all[i].edge != NONE) {
            net->edges.at[all[i].edge].flow += i < all[i].parent ? amount : -amount;
        } else {
            all[i].pooled -= amount;
            draw_on_pool(net, entry, amount);
        }
    }
    return amount;
}

static bool supply(network *net, int entry, int units)
{
    int drawn = at_most(units, net->pool);
    draw_on_pool(net, entry, drawn);
    net->pool -= drawn;
    units -= drawn;
    for (int exit; units && (exit = find_spare(net, entry)) != NONE;)
        units -= augment(net, entry, exit, units);
    return !units;
}

/* ---- The verdict ---- */

static void report_overfull(const lock_history *history, const network *net)
{
    const lmx_run *run = history->run;
    lmx_text text = {0};
    index_list entries = {0};
    int64_t total = 0;
    for (int rank = 0; rank < run->size; rank++) {
        int64_t held = 0;
        int entry = NO_EVENT;
        for (size_t i = 0; i < net->by_rank[rank].count; i++) {
            const vertex *v = &net->vertices.at[net->by_rank[rank].at[i]];
            int taken =
                v->search == net->search ? lmx_units_taken(&run->log.events.at[v->event]) : 0;
            held += taken;
            entry = taken > 0 ? v->event : entry;
        }
        if (held <= 0)
            continue;
        lmx_text_printf(&text, "%s%s with %lld", total ? ", " : "nothing kept apart ",
                        run->names[rank], (long long)held);
        LMX_PUSH(entries, entry);
        total += held;
    }
    lmx_text_printf(&text, ", which makes %lld of %d units", (long long)total,
                    history->lock->capacity);
    verdict_set(history->all, &history->verdict->findings[PROPERTY_CAPACITY], VIOLATED, &text,
                (lmx_group){(int)entries.count, entries.at});
    free(entries.at);
}

/* Sets the verdict to "held", which stands until an entry shows otherwise. Returns whether the lock
 * has any entries to check. */
static bool presume_held(const lock_history *history, network *net)
{
    finding *found = &history->verdict->findings[PROPERTY_CAPACITY];
    if (!lmx_families[history->family].counts_units || !history->lock->capacity)
        return false;
    if (!history->verdict->order.count) {
        verdict_set_untested(history->all, found, "nobody entered");
        return false;
    }
    lmx_text text = {0};
    net->pool = history->lock->capacity;
    net->by_rank = lmx_allocate((size_t)history->run->size, sizeof(index_list));
    lmx_text_printf(&text, "this run's messages kept the units in use to %d at most", net->pool);
    verdict_set(history->all, found, HELD, &text, (lmx_group){0});
    return true;
}

static void follow(const lmx_run *run, lock_history *histories, network *networks)
{
    known_exits walk;
    known_exits_open(&walk, run);
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        const lock_history *history = history_of(run, histories, event);
        known_exits_visit(&walk, i);
        if (!history || !lmx_units_taken(event) ||
            history->verdict->findings[PROPERTY_CAPACITY].verdict != HELD)
            continue;
        network *net = &networks[history - histories];
        int index = add_vertex(net, event->rank, (int)i);
        if (lmx_units_taken(event) < 0) {
            net->vertices.at[index].spare = event->units;
            continue;
        }
        add_causes(net, &walk, event->rank, index);
        if (!supply(net, index, event->units))
            report_overfull(history, net);
    }
    known_exits_close(&walk);
}

void verify_capacity(const lmx_run *run, lock_history *histories)
{
    network *networks = lmx_allocate(run->locks.count, sizeof *networks);
    bool needed = false;
    for (size_t i = 0; i < run->locks.count; i++)
        needed |= presume_held(&histories[i], &networks[i]);
    if (needed)
        follow(run, histories, networks);
    for (network *net = networks; net < networks + run->locks.count; net++) {
        for (int rank = 0; net->by_rank && rank < run->size; rank++)
            free(net->by_rank[rank].at);
        void *blocks[] = {net->vertices.at, net->edges.at, net->by_rank, net->queue.at,
                          net->pool_users.at};
        for (int i = 0; i < LMX_LENGTH(blocks); i++)
            free(blocks[i]);
    }
    free(networks);
}
