#include "verify/locks/known_exits.h"

/* NULL is a vector that knows of no exit. */
typedef struct exit_vector {
    int users;
    int latest[]; /* by rank */
} exit_vector;

static void replace(exit_vector **place, exit_vector *vector)
{
    if (vector)
        vector->users++;
    if (*place && --(*place)->users == 0)
        free(*place);
    *place = vector;
}

/* The vector's numbers, for changing them. If the vector is shared, this makes a copy first. */
static int *writable(exit_vector **place, int size)
{
    if (*place && (*place)->users == 1)
        return (*place)->latest;
    exit_vector *copy = lmx_allocate(1, sizeof *copy + (size_t)size * sizeof(int));
    for (int rank = 0; rank < size; rank++)
        copy->latest[rank] = *place ? (*place)->latest[rank] : NO_EVENT;
    replace(place, copy);
    return copy->latest;
}

/* Merges `news` into the vector at `place`. If `news` knows all that that does, it is shared and
 * not copied. */
static void learn(exit_vector **place, exit_vector *news, int size)
{
    if (!news || news == *place)
        return;
    int ahead = 0, behind = !*place;
    for (int rank = 0; *place && rank < size; rank++) {
        ahead |= (*place)->latest[rank] > news->latest[rank];
        behind |= (*place)->latest[rank] < news->latest[rank];
    }
    if (!ahead) {
        replace(place, news);
    } else if (behind) {
        int *latest = writable(place, size);
        for (int rank = 0; rank < size; rank++)
            latest[rank] = news->latest[rank] > latest[rank] ? news->latest[rank] : latest[rank];
    }
}

void known_exits_open(known_exits *walk, const lmx_run *run)
{
    *walk = (known_exits){run, lmx_allocate((size_t)run->size, sizeof(exit_vector *)),
                          lmx_allocate((size_t)run->graph.signal_count, sizeof(exit_vector *)),
                          graph_count(&run->graph, &run->log, graph_takes)};
}

void known_exits_visit(known_exits *walk, size_t index)
{
    const lmx_run *run = walk->run;
    const lmx_event *event = &run->log.events.at[index];
    if (event->rank == LMX_NOBODY)
        return;
    exit_vector **own = &walk->at_rank[event->rank];
    signal_list takes = graph_takes(&run->graph, index), gives = graph_gives(&run->graph, index);
    for (int k = 0; k < takes.count; k++) {
        learn(own, walk->in_signal[takes.at[k]], run->size);
        if (--walk->takers_left[takes.at[k]] == 0)
            replace(&walk->in_signal[takes.at[k]], NULL);
    }
    if (event->kind == LMX_EVENT_EXIT || lmx_units_taken(event) < 0)
        writable(own, run->size)[event->rank] = (int)index;
    for (int k = 0; k < gives.count; k++)
        if (walk->takers_left[gives.at[k]])
            learn(&walk->in_signal[gives.at[k]], *own, run->size);
}

int known_exits_latest(const known_exits *walk, int rank, int other)
{
    return walk->at_rank[rank] ? walk->at_rank[rank]->latest[other] : NO_EVENT;
}

void known_exits_close(known_exits *walk)
{
    for (int rank = 0; rank < walk->run->size; rank++)
        replace(&walk->at_rank[rank], NULL);
    for (int signal = 0; signal < walk->run->graph.signal_count; signal++)
        replace(&walk->in_signal[signal], NULL);
    free(walk->at_rank);
    free(walk->in_signal);
    free(walk->takers_left);
}
