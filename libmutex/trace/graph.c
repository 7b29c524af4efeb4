#include "trace/graph.h"

#include "base/random.h"

/* From a key that is not 0 to an index, which starts as NO_EVENT. */
typedef struct {
    size_t slots;
    uint64_t *keys;
    int *values;
} key_table;

int *no_events(size_t count)
{
    return memset(lmx_allocate(count, sizeof(int)), 0xff, count * sizeof(int));
}

static key_table table_for(size_t keys)
{
    size_t slots = 2 * keys + 1;
    return (key_table){slots, lmx_allocate(slots, sizeof(uint64_t)), no_events(slots)};
}

static int *value_of(key_table *table, uint64_t key, bool add)
{
    size_t slot = (size_t)(lmx_scramble(key) % table->slots);
    while (table->keys[slot] && table->keys[slot] != key)
        slot = (slot + 1) % table->slots;
    if (add)
        table->keys[slot] = key;
    return &table->values[slot];
}

static void table_free(key_table *table)
{
    free(table->keys);
    free(table->values);
}

static int *match_messages(const lmx_log *log)
{
    const lmx_event *events = log->events.at;
    size_t count = log->events.count, sends = 0;
    for (size_t i = 0; i < count; i++)
        sends += events[i].kind == LMX_EVENT_SEND;
    key_table table = table_for(sends);
    int *send_of = no_events(count);
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == LMX_EVENT_SEND && events[i].id)
            *value_of(&table, events[i].id, true) = (int)i;
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == LMX_EVENT_SEND || !events[i].id)
            continue;
        int send = *value_of(&table, events[i].id, false);
        if (send != NO_EVENT && events[send].lock == events[i].lock &&
            (events[i].relayed ||
             (events[send].peer == events[i].rank && events[send].rank == events[i].peer)))
            send_of[i] = send;
    }
    table_free(&table);
    return send_of;
}

static int signal_number(causal_graph *graph, int *known)
{
    return *known = *known == NO_EVENT ? graph->signal_count++ : *known;
}

void graph_build(causal_graph *graph, const lmx_log *log)
{
    const lmx_event *events = log->events.at;
    size_t count = log->events.count, keys = 0;
    graph_free(graph);
    graph->send_of = match_messages(log);
    for (size_t i = 0; i < count; i++)
        keys += events[i].sync ? (size_t)(events[i].sync->takes + events[i].sync->gives) : 0;
    key_table of_key = table_for(keys);
    int *of_send = no_events(count), used = 0;
    graph->starts = lmx_allocate(2 * count + 1, sizeof(int));
    graph->signals = lmx_allocate(count + keys, sizeof(int));
    for (size_t i = 0; i < count; i++) {
        const lmx_sync *sync = events[i].sync ? events[i].sync : &(lmx_sync){0};
        if (events[i].kind == LMX_EVENT_RECEIVE && graph->send_of[i] != NO_EVENT)
            graph->signals[used++] = signal_number(graph, &of_send[graph->send_of[i]]);
        for (int k = 0; k < sync->takes + sync->gives; k++)
            graph->signals[used++] = signal_number(graph, value_of(&of_key, sync->keys[k], true));
        graph->starts[2 * i + 1] = used - sync->gives;
        if (events[i].kind == LMX_EVENT_SEND)
            graph->signals[used++] = signal_number(graph, &of_send[i]);
        graph->starts[2 * i + 2] = used;
    }
    table_free(&of_key);
    free(of_send);
}

void graph_free(causal_graph *graph)
{
    free(graph->send_of);
    free(graph->starts);
    free(graph->signals);
    *graph = (causal_graph){0};
}

int *graph_count(const causal_graph *graph, const lmx_log *log,
                 signal_list (*links)(const causal_graph *, size_t))
{
    int *counts = lmx_allocate((size_t)graph->signal_count, sizeof(int));
    for (size_t i = 0; i < log->events.count; i++) {
        signal_list list = links(graph, i);
        for (int k = 0; k < list.count; k++)
            counts[list.at[k]]++;
    }
    return counts;
}

bool *graph_past(const causal_graph *graph, const lmx_log *log, int size, int last)
{
    bool *before = lmx_allocate(log->events.count, sizeof(bool));
    bool *reached = lmx_allocate((size_t)size, sizeof(bool));
    bool *taken = lmx_allocate((size_t)graph->signal_count, sizeof(bool));
    reached[log->events.at[last].rank] = true;
    for (size_t i = (size_t)last + 1; i-- > 0;) {
        int rank = log->events.at[i].rank;
        signal_list gives = graph_gives(graph, i), takes = graph_takes(graph, i);
        for (int k = 0; k < gives.count; k++)
            reached[rank] |= taken[gives.at[k]];
        before[i] = rank != LMX_NOBODY && reached[rank];
        for (int k = 0; before[i] && k < takes.count; k++)
            taken[takes.at[k]] = true;
    }
    free(reached);
    free(taken);
    return before;
}
