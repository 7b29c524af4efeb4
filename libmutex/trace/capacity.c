/* Whether any consistent cut holds more units than there are.
 *
 * That is a maximum-weight closure, and so a flow: none does exactly if every entry can be supplied
 * from the pool or from exits that happened before it. Entries are supplied in order, by augmenting
 * paths. If one cannot be, the events that the search reached form the overfull cut.
 */
#include "trace/verify.h"

enum { LOCAL, MESSAGE, EDGE_KINDS };

typedef struct {
    int earlier[EDGE_KINDS], later[EDGE_KINDS];
    int64_t inflow[EDGE_KINDS]; /* from `earlier` */
    int spare;                  /* of an exit's units */
    int pooled;                 /* of an entry's units */

    int search, parent; /* the latest search that reached it, and from where */
    int64_t *edge;      /* the flow that supplying the parent changes; NULL through the pool */
} vertex;

typedef struct {
    vertex *vertices;
    LMX_ARRAY(int) queue, pool_users;
    int search;
} network;

static void reach(network *net, int index, int parent, int64_t *edge)
{
    if (index == RUN_NO_EVENT || net->vertices[index].search == net->search)
        return;
    net->vertices[index].search = net->search;
    net->vertices[index].parent = parent;
    net->vertices[index].edge = edge;
    LMX_PUSH(net->queue, index);
}

/* Back along any edge, or forward against a flow. The pool's users come last, being far away. */
static int find_spare(network *net, int entry)
{
    net->search++;
    net->queue.count = 0;
    reach(net, entry, RUN_NO_EVENT, NULL);
    for (size_t next = 0; next < net->queue.count;) {
        int index = net->queue.at[next++];
        vertex *v = &net->vertices[index];
        if (v->spare)
            return index;
        for (int kind = 0; kind < EDGE_KINDS; kind++) {
            reach(net, v->earlier[kind], index, &v->inflow[kind]);
            if (v->later[kind] != RUN_NO_EVENT && net->vertices[v->later[kind]].inflow[kind])
                reach(net, v->later[kind], index, &net->vertices[v->later[kind]].inflow[kind]);
        }
        for (size_t i = 0; next == net->queue.count && i < net->pool_users.count; i++)
            if (net->vertices[net->pool_users.at[i]].pooled)
                reach(net, net->pool_users.at[i], entry, NULL);
    }
    return RUN_NO_EVENT;
}

static int at_most(int amount, int64_t limit)
{
    return limit < amount ? (int)limit : amount;
}

static void draw_on_pool(network *net, int entry, int amount)
{
    if (amount && !net->vertices[entry].pooled)
        LMX_PUSH(net->pool_users, entry);
    net->vertices[entry].pooled += amount;
}

static int supply(network *net, int entry, int exit, int wanted)
{
    vertex *all = net->vertices;
    int amount = at_most(wanted, all[exit].spare);
    for (int i = exit; i != entry; i = all[i].parent)
        if (!all[i].edge || i > all[i].parent)
            amount = at_most(amount, all[i].edge ? *all[i].edge : all[i].pooled);
    all[exit].spare -= amount;
    for (int i = exit; i != entry; i = all[i].parent) {
        if (all[i].edge) {
            *all[i].edge += i < all[i].parent ? amount : -amount;
        } else {
            all[i].pooled -= amount;
            draw_on_pool(net, entry, amount);
        }
    }
    return amount;
}

static void tell_cut(const lock_history *history, const network *net, lmx_text *text)
{
    int64_t *held = lmx_allocate((size_t)history->run->size, sizeof *held), total = 0;
    for (size_t i = 0; i < net->queue.count; i++) {
        const lmx_event *event = history_event(history, net->queue.at[i]);
        held[event->rank] += lmx_units_taken(event);
    }
    for (int rank = 0; rank < history->run->size; rank++) {
        if (held[rank] <= 0)
            continue;
        lmx_text_printf(text, "%s%s with %lld", total ? ", " : "nothing kept apart ",
                        history->run->names[rank], (long long)held[rank]);
        total += held[rank];
    }
    lmx_text_printf(text, ", which makes %lld of %d units", (long long)total,
                    history->lock->capacity);
    free(held);
}

static void add_vertex(network *net, int index, int previous, int cause)
{
    /* A duplicate's second receive tells nothing new. */
    if (cause != RUN_NO_EVENT && net->vertices[cause].later[MESSAGE] != RUN_NO_EVENT)
        cause = RUN_NO_EVENT;
    vertex *v = &net->vertices[index];
    *v = (vertex){.earlier = {previous, cause}, .later = {RUN_NO_EVENT, RUN_NO_EVENT}};
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        if (v->earlier[kind] != RUN_NO_EVENT)
            net->vertices[v->earlier[kind]].later[kind] = index;
}

bool verify_capacity(const lock_history *history, lmx_text *text)
{
    network net = {lmx_allocate((size_t)history->count, sizeof(vertex))};
    int *past_latest = lmx_allocate((size_t)history->run->size, sizeof(int));
    int pool = history->lock->capacity, wanted = 0;
    for (int i = 0; i < history->count && !wanted; i++) {
        const lmx_event *event = history_event(history, i);
        add_vertex(&net, i, past_latest[event->rank] - 1, history_cause(history, i));
        past_latest[event->rank] = i + 1;
        if (event->kind == LMX_EVENT_EXIT)
            net.vertices[i].spare = event->units;
        if (event->kind != LMX_EVENT_ENTER)
            continue;
        int drawn = at_most(event->units, pool);
        draw_on_pool(&net, i, drawn);
        pool -= drawn;
        wanted = event->units - drawn;
        for (int exit; wanted && (exit = find_spare(&net, i)) != RUN_NO_EVENT;)
            wanted -= supply(&net, i, exit, wanted);
    }
    if (wanted)
        tell_cut(history, &net, text);
    else
        lmx_text_printf(text, "no timing could have had more than %d unit%s in use",
                        history->lock->capacity, lmx_plural((size_t)history->lock->capacity));
    free(net.vertices);
    free(net.queue.at);
    free(net.pool_users.at);
    free(past_latest);
    return !wanted;
}
