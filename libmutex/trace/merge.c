#include "trace/merge.h"

#include "base/heap.h"

typedef struct {
    const lmx_run *run;
    int *next;               /* for each event, the next at its rank */
    int *givers_left;        /* for each signal, those not yet placed; -1 if it has none at all */
    int *first_waiter;       /* for each signal, a rank whose next event waits for it */
    int *next_waiter, *head; /* by rank */
    lmx_heap ready;
    merge_order order;
} merger;

/* The signal that the event still waits for, or NO_EVENT. */
static int missing_signal(const merger *m, int index)
{
    const causal_graph *graph = &m->run->graph;
    signal_list takes = graph_takes(graph, (size_t)index);
    /* A lost message orders nothing, but is still shown after its send. */
    if (graph->send_of[index] != NO_EVENT) {
        signal_list sent = graph_gives(graph, (size_t)graph->send_of[index]);
        if (m->givers_left[sent.at[sent.count - 1]])
            return sent.at[sent.count - 1];
    }
    for (int k = 0; k < takes.count; k++)
        if (m->givers_left[takes.at[k]])
            return takes.at[k];
    return NO_EVENT;
}

/* Offers a rank's next step. */
static void offer(merger *m, int rank)
{
    int index = m->head[rank];
    if (index == NO_EVENT)
        return;
    const lmx_event *event = &m->run->log.events.at[index];
    int signal = missing_signal(m, index);
    if (signal != NO_EVENT) {
        m->next_waiter[rank] = m->first_waiter[signal];
        m->first_waiter[signal] = rank;
    } else if (m->run->graph.send_of[index] != NO_EVENT || !lmx_is_arrival(event)) {
        int64_t when =
            m->order == MERGE_BY_TIME ? (int64_t)(event->time * 1e6) : (int64_t)event->clock;
        lmx_heap_push(&m->ready, (lmx_due){when, (uint64_t)rank, rank});
    }
}

static void give_signals(merger *m, int index)
{
    signal_list gives = graph_gives(&m->run->graph, (size_t)index);
    for (int k = 0; k < gives.count; k++) {
        if (--m->givers_left[gives.at[k]])
            continue;
        for (int rank = m->first_waiter[gives.at[k]], next; rank != NO_EVENT; rank = next) {
            next = m->next_waiter[rank];
            offer(m, rank);
        }
    }
}

static int *count_givers(const lmx_run *run)
{
    int *givers = graph_count(&run->graph, &run->log, graph_gives);
    for (int signal = 0; signal < run->graph.signal_count; signal++)
        givers[signal] = givers[signal] ? givers[signal] : -1;
    return givers;
}

size_t run_merge(lmx_run *run, merge_order order)
{
    run_link(run);
    lmx_event *events = run->log.events.at;
    size_t count = run->log.events.count, size = (size_t)run->size, placed = 0;
    merger m = {run,
                no_events(count),
                count_givers(run),
                no_events((size_t)run->graph.signal_count),
                no_events(size),
                no_events(size),
                .order = order};
    for (int i = (int)count - 1; i >= 0; i--) {
        if (events[i].rank != LMX_NOBODY) {
            m.next[i] = m.head[events[i].rank];
            m.head[events[i].rank] = i;
        }
    }
    for (int rank = 0; rank < run->size; rank++)
        offer(&m, rank);

    lmx_event *merged = lmx_allocate(count, sizeof *merged);
    while (m.ready.count) {
        int rank = (int)lmx_heap_pop(&m.ready).what, index = m.head[rank];
        do {
            merged[placed++] = events[index];
            give_signals(&m, index);
            index = m.next[index];
        } while (index != NO_EVENT && !lmx_opens_step(&events[index]) &&
                 missing_signal(&m, index) == NO_EVENT);
        m.head[rank] = index;
        offer(&m, rank);
    }
    run->log.events.at = merged;
    run->log.events.count = placed;
    run->log.events.room = count;
    void *blocks[] = {events,        m.next, m.givers_left, m.first_waiter,
                      m.next_waiter, m.head, m.ready.at};
    for (int i = 0; i < LMX_LENGTH(blocks); i++)
        free(blocks[i]);
    run_link(run);
    return count - placed;
}

int run_first_out_of_order(const lmx_run *run)
{
    merger m = {run, .givers_left = graph_count(&run->graph, &run->log, graph_gives)};
    int first = NO_EVENT;
    for (int i = 0; first == NO_EVENT && i < (int)run->log.events.count; i++) {
        signal_list gives = graph_gives(&run->graph, (size_t)i);
        first = missing_signal(&m, i) == NO_EVENT ? NO_EVENT : i;
        for (int k = 0; k < gives.count; k++)
            m.givers_left[gives.at[k]]--;
    }
    free(m.givers_left);
    return first;
}
