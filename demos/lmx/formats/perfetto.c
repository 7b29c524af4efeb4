/* --format perfetto: Chrome's trace JSON. A process has a track for its steps, and one for each
 * lock. */
#include "formats/format.h"
#include "render/phrase.h"

typedef struct {
    int rank;
    size_t lock;
    const char *name; /* NULL while it neither waits nor holds */
    int64_t since;
} track;

typedef struct {
    FILE *out;
    const lmx_run *run;
    int64_t *times, step;      /* microseconds */
    LMX_ARRAY(track) * tracks; /* by rank */
    lmx_text line, words;
    bool begun;
} exporter;

/* `rest` has the other fields. */
static void emit(exporter *e, const char *phase, int rank, size_t thread, int64_t time,
                 const char *name, const char *rest)
{
    lmx_text_clear(&e->line);
    lmx_text_printf(&e->line, "{\"ph\":\"%s\",\"cat\":\"lmx\",\"pid\":%d,\"tid\":%zu,\"ts\":%lld",
                    phase, rank + 1, thread + 1, (long long)time);
    lmx_write_string(&e->line, "name", name);
    fprintf(e->out, "%s%s%s}", e->begun ? ",\n" : "", e->line.at, rest);
    e->begun = true;
}

static void emit_name(exporter *e, const char *kind, int rank, size_t thread, const char *name)
{
    lmx_text rest = {0};
    lmx_text_add(&rest, ",\"args\":{\"name\":");
    lmx_text_add_json(&rest, name);
    lmx_text_add(&rest, "}");
    emit(e, "M", rank, thread, 0, kind, rest.at);
    lmx_text_free(&rest);
}

static void emit_slice(exporter *e, int rank, size_t thread, int64_t from, int64_t to,
                       const char *name, const char *text)
{
    lmx_text rest = {0};
    lmx_text_printf(&rest, ",\"dur\":%lld,\"args\":{\"rank\":%d", (long long)(to - from), rank);
    lmx_write_string(&rest, "text", text);
    lmx_text_add(&rest, "}");
    emit(e, "X", rank, thread, from, name, rest.at);
    lmx_text_free(&rest);
}

static void change_track(exporter *e, track *t, const char *name, int64_t time)
{
    if (t->name && time > t->since)
        emit_slice(e, t->rank, 1 + t->lock, t->since, time, t->name, NULL);
    t->name = name;
    t->since = time;
}

static track *track_of(exporter *e, const lmx_event *event)
{
    size_t lock = (size_t)(run_lock(e->run, event->lock) - e->run->locks.at),
           count = e->tracks[event->rank].count;
    for (size_t i = 0; i < count; i++)
        if (e->tracks[event->rank].at[i].lock == lock)
            return &e->tracks[event->rank].at[i];
    lmx_text_clear(&e->words);
    run_name_lock(&e->words, e->run, &e->run->locks.at[lock]);
    emit_name(e, "thread_name", event->rank, 1 + lock, e->words.at);
    LMX_PUSH(e->tracks[event->rank], (track){event->rank, lock});
    return &e->tracks[event->rank].at[count];
}

static void emit_flow(exporter *e, size_t receive)
{
    size_t send = (size_t)e->run->graph.send_of[receive];
    const lmx_event *events = e->run->log.events.at;
    char rest[64];
    snprintf(rest, sizeof rest, ",\"id\":%zu,\"bp\":\"e\"", receive);
    emit(e, "s", events[send].rank, 0, e->times[send], events[send].type, rest);
    emit(e, "f", events[receive].rank, 0, e->times[receive], events[send].type, rest);
}

static void emit_event(exporter *e, size_t index)
{
    const lmx_event *event = &e->run->log.events.at[index];
    int64_t time = e->times[index];
    if (lmx_opens_step(event)) {
        lmx_text name = {0};
        phrase_event(&name, e->run, index);
        lmx_text_clear(&e->words);
        phrase_step(&e->words, e->run, index);
        emit_slice(e, event->rank, 0, time, time + e->step / 2,
                   event->kind == LMX_EVENT_NOTE ? e->words.at : name.at, e->words.at);
        lmx_text_free(&name);
    }
    if (event->kind == LMX_EVENT_RECEIVE && e->run->graph.send_of[index] != NO_EVENT)
        emit_flow(e, index);
    if ((event->kind == LMX_EVENT_REQUEST || event->kind == LMX_EVENT_ENTER) && !event->partial)
        change_track(e, track_of(e, event), event->kind == LMX_EVENT_ENTER ? "inside" : "waiting",
                     time);
    if (event->kind == LMX_EVENT_CRASH ||
        ((event->kind == LMX_EVENT_EXIT || event->kind == LMX_EVENT_CANCEL ||
          event->kind == LMX_EVENT_REFUSE) &&
         !event->partial))
        change_track(e, track_of(e, event), NULL, time);
}

/* The ranks' own times, pushed later wherever a step would otherwise come before its cause. */
static int64_t place_in_time(exporter *e)
{
    const lmx_run *run = e->run;
    bool real = run->mode == RUN_FREE || run->mode == RUN_TRACE;
    int64_t *latest = lmx_allocate((size_t)run->size, sizeof *latest), end = 0;
    e->step = real ? 2 : 100;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->rank == LMX_NOBODY)
            continue;
        int64_t earliest = real ? latest[event->rank] : end,
                own = (int64_t)(event->time * (real ? 1e6 : 1e3));
        if (run->graph.send_of[i] != NO_EVENT && e->times[run->graph.send_of[i]] > earliest)
            earliest = e->times[run->graph.send_of[i]];
        if (lmx_opens_step(event))
            latest[event->rank] = own > earliest + e->step ? own : earliest + e->step;
        e->times[i] = latest[event->rank];
        end = e->times[i] > end ? e->times[i] : end;
    }
    free(latest);
    return end + e->step;
}

static bool render(const rendering *r, lmx_error *error)
{
    const lmx_run *run = r->run;
    exporter e = {r->out, run, lmx_allocate(run->log.events.count, sizeof(int64_t))};
    e.tracks = lmx_allocate((size_t)run->size, sizeof *e.tracks);
    int64_t end = place_in_time(&e);
    fputs("{\"traceEvents\":[\n", r->out);
    for (int rank = 0; rank < run->size; rank++) {
        emit_name(&e, "process_name", rank, 0, run->names[rank]);
        emit_name(&e, "thread_name", rank, 0, "steps");
    }
    for (size_t i = 0; i < run->log.events.count; i++)
        if (run->log.events.at[i].rank != LMX_NOBODY)
            emit_event(&e, i);
    for (int rank = 0; rank < run->size; rank++) {
        for (size_t i = 0; i < e.tracks[rank].count; i++)
            change_track(&e, &e.tracks[rank].at[i], NULL, end);
        free(e.tracks[rank].at);
    }
    fputs("\n]}\n", r->out);
    free(e.tracks);
    free(e.times);
    lmx_text_free(&e.line);
    lmx_text_free(&e.words);
    return true;
}

const output_format perfetto_format = {"perfetto", {".json"}, render};
