/* Happened-before, for a whole run.
 *
 * An event follows the one before it at its rank, and every event that gives a signal that it
 * takes. A message is a signal from its send to its receive. A barrier is one signal that each rank
 * gives as it arrives and takes as it goes on, so that it needs 2N links and not N². The threads of
 * a rank write one sequence of events, so a hand-off between them needs no signal.
 */
#ifndef LMX_GRAPH_H
#define LMX_GRAPH_H

#include "core/event.h"

enum { NO_EVENT = -1 };

typedef struct {
    int *send_of; /* for each receive, drop or duplicate, the index of its send, or NO_EVENT */
    int signal_count;
    int *starts; /* two for each event: where in `signals` its takes begin, and its gives */
    int *signals;
} causal_graph;

typedef struct {
    int count;
    const int *at;
} signal_list;

/* Frees what the graph had before. The events may be in any order. */
void graph_build(causal_graph *graph, const lmx_log *log);
void graph_free(causal_graph *graph);

static inline signal_list graph_takes(const causal_graph *graph, size_t event)
{
    const int *start = &graph->starts[2 * event];
    return (signal_list){start[1] - start[0], graph->signals + start[0]};
}

static inline signal_list graph_gives(const causal_graph *graph, size_t event)
{
    const int *start = &graph->starts[2 * event + 1];
    return (signal_list){start[1] - start[0], graph->signals + start[0]};
}

/* For each signal, how many events take it, or give it. The caller frees the counts. */
int *graph_count(const causal_graph *graph, const lmx_log *log,
                 signal_list (*links)(const causal_graph *, size_t));

/* Whether each event is `last`, or happened before it. The log must be in causal order, and the
 * caller frees the flags. */
bool *graph_past(const causal_graph *graph, const lmx_log *log, int size, int last);

/* An array in which every index is NO_EVENT. */
int *no_events(size_t count);

#endif
