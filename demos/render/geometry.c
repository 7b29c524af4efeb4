#include "render/geometry.h"

enum { MOST_VECTOR_CELLS = 100000000 };

int *run_columns(const lmx_run *run)
{
    const lmx_event *events = run->log.events.at;
    int *columns = lmx_allocate(run->log.events.count, sizeof(int));
    int *next_free = lmx_allocate((size_t)run->size, sizeof(int)), column = 0, after_exit = 0;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &events[i];
        int send = run->graph.send_of[i];
        if (event->rank != LMX_NOBODY && lmx_opens_step(event)) {
            /* A section never seems to overlap one that had already ended. */
            column += next_free[event->rank] > column || after_exit > column ||
                      (send != NO_EVENT && columns[send] == column) ||
                      (event->sync && event->sync->takes);
            next_free[event->rank] = column + 1;
            after_exit = event->kind == LMX_EVENT_EXIT ? column + 1 : 0;
        }
        columns[i] = column;
    }
    free(next_free);
    return columns;
}

static void take_larger(uint32_t *vector, const uint32_t *other, size_t size)
{
    for (size_t rank = 0; other && rank < size; rank++)
        vector[rank] = other[rank] > vector[rank] ? other[rank] : vector[rank];
}

uint32_t *run_vector_clocks(const lmx_run *run, bool count_inits, lmx_error *error)
{
    size_t size = (size_t)run->size, count = run->log.events.count;
    if (count * size > MOST_VECTOR_CELLS) {
        lmx_error_set(
            error,
            "lmx: vector clocks for %zu processes stop at %zu events; select a part with --first N",
            size, MOST_VECTOR_CELLS / size);
        return NULL;
    }
    uint32_t *vectors = lmx_allocate(count * size, sizeof *vectors);
    const uint32_t **latest = lmx_allocate(size, sizeof *latest);
    uint32_t **in_signal = lmx_allocate((size_t)run->graph.signal_count, sizeof *in_signal);
    int *givers = graph_count(&run->graph, &run->log, graph_gives);
    lmx_arena memory = {0};
    for (size_t i = 0; i < count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        uint32_t *own = vectors + i * size;
        if (event->rank == LMX_NOBODY)
            continue;
        if (latest[event->rank])
            memcpy(own, latest[event->rank], size * sizeof *own);
        latest[event->rank] = own;
        signal_list takes = graph_takes(&run->graph, i), gives = graph_gives(&run->graph, i);
        for (int k = 0; k < takes.count; k++)
            take_larger(own, in_signal[takes.at[k]], size);
        own[event->rank] +=
            lmx_is_own_step(event) && (count_inits || event->kind != LMX_EVENT_INIT);
        for (int k = 0; k < gives.count; k++) {
            uint32_t **joined = &in_signal[gives.at[k]];
            if (givers[gives.at[k]] == 1)
                *joined = own;
            else
                take_larger(*joined =
                                *joined ? *joined : lmx_arena_allocate(&memory, size, sizeof *own),
                            own, size);
        }
    }
    lmx_arena_free(&memory);
    free(in_signal);
    free(givers);
    free(latest);
    return vectors;
}

bool run_add_vectors(lmx_run *run, lmx_error *error)
{
    uint32_t *vectors = run_vector_clocks(run, false, error);
    if (!vectors)
        return false;
    lmx_text json = {0};
    for (size_t i = 0; i < run->log.events.count; i++) {
        if (!lmx_is_own_step(&run->log.events.at[i]))
            continue;
        lmx_text_clear(&json);
        for (int rank = 0; rank < run->size; rank++)
            lmx_text_printf(&json, "%c%u", rank ? ',' : '[',
                            vectors[i * (size_t)run->size + (size_t)rank]);
        lmx_text_add(&json, "]");
        run->log.events.at[i].vector = lmx_arena_string(&run->log.strings, json.at);
    }
    lmx_text_free(&json);
    free(vectors);
    return true;
}
