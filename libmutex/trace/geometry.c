#include "trace/geometry.h"

enum { MOST_VECTOR_CELLS = 100000000 };

int *run_columns(const lmx_run *run)
{
    const lmx_event *events = run->log.events.at;
    int *columns = lmx_allocate(run->log.events.count, sizeof(int));
    int *next_free = lmx_allocate((size_t)run->size, sizeof(int)), column = 0, after_exit = 0;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &events[i];
        int send = run->send_of[i];
        if (event->rank != LMX_NOBODY && lmx_opens_step(event)) {
            /* A section never seems to overlap one that had already ended. */
            column += next_free[event->rank] > column || after_exit > column ||
                      (send != RUN_NO_EVENT && columns[send] == column);
            next_free[event->rank] = column + 1;
            after_exit = event->kind == LMX_EVENT_EXIT ? column + 1 : 0;
        }
        columns[i] = column;
    }
    free(next_free);
    return columns;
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
    for (size_t i = 0; i < count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        uint32_t *own = vectors + i * size;
        if (event->rank == LMX_NOBODY)
            continue;
        if (latest[event->rank])
            memcpy(own, latest[event->rank], size * sizeof *own);
        latest[event->rank] = own;
        if (event->kind == LMX_EVENT_RECEIVE && run->send_of[i] != RUN_NO_EVENT) {
            const uint32_t *sent = vectors + (size_t)run->send_of[i] * size;
            for (size_t rank = 0; rank < size; rank++)
                own[rank] = sent[rank] > own[rank] ? sent[rank] : own[rank];
        }
        own[event->rank] +=
            lmx_is_own_step(event) && (count_inits || event->kind != LMX_EVENT_INIT);
    }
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
