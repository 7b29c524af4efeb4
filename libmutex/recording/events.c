#include "recording/events.h"

#include "base/random.h"
#include "core/narrator.h"
#include "recording/payload.h"
#include "trace/read.h"

enum { LONGEST_LINE = 4096, OVERLAP = 256, ESCAPE = 033 };

typedef struct {
    lmx_text line;
    const tape_row *printed; /* the last piece of that line; NULL if there is none */
    const tape_row *probe;   /* that has not been shown yet */
    const transfer *seen;    /* by it */
    double since;
    int sent_to; /* 1 + the receiver, if the thread's last call was a send */
} thread_state;

typedef struct {
    const conversion *c;
    lmx_log *log;
    int rank;
    const rank_recording *own;
    thread_state *threads;
    uint32_t open_thread; /* whose sends belong to the latest step; 0 for none */
    size_t probes;
    LMX_ARRAY(const tape_row *) sources; /* of the collective calls that have not returned */
    lmx_text scratch;
} converter;

static lmx_event *add(converter *v, lmx_event_kind kind, const tape_row *row)
{
    lmx_event *event = lmx_log_add(v->log, kind, v->rank, 0, seconds_at(v->c, row->time));
    event->lock = kind == LMX_EVENT_NOTE ? LMX_NO_LOCK : PROGRAM_LOCK;
    event->site = recording_site(v->c->job, v->rank, row->site);
    event->thread = v->own->file.threads > 1 ? (int)row->thread : 0;
    if (kind == LMX_EVENT_NOTE || kind == LMX_EVENT_CALL)
        event->since = v->threads[row->thread].since;
    v->open_thread = row->thread;
    return event;
}

/* ---- Order that no message shows ---- */

static lmx_sync *add_sync(converter *v, lmx_event *event, int takes, int gives)
{
    lmx_sync *sync = lmx_arena_allocate(&v->log->strings, 1,
                                        sizeof *sync + (size_t)(takes + gives) * sizeof(uint64_t));
    *sync = (lmx_sync){takes, gives};
    event->sync = sync;
    return sync;
}

static uint64_t key_for(uint64_t thing, uint64_t part)
{
    return (lmx_scramble(lmx_scramble(thing) + part) >> 12) + 1;
}

enum { HAS_ARRIVED, IS_AWAITED, NEVER_GIVEN = -1 };

/* The program's messages take the upper half of a rank's ids, since libmutex's own trace has the
 * lower. */
static uint64_t id_of(const transfer *send)
{
    return lmx_first_id(send->rank) + LMX_IDS_A_RANK / 2 + send->start->number;
}

static lmx_event *add_call(converter *v, lmx_event_kind kind, const tape_row *row, const char *name)
{
    lmx_event *event = add(v, kind, row);
    event->type = name;
    v->open_thread = kind == LMX_EVENT_CALL ? 0 : v->open_thread;
    return event;
}

/* The row that lists the ranks from which this collective call gets data. NULL if those are all
 * that its kind of call implies. */
static const tape_row *take_sources(converter *v, const tape_row *row)
{
    for (size_t i = v->sources.count; i-- > 0;) {
        const tape_row *sources = v->sources.at[i];
        if (sources->comm == row->comm && sources->number == row->number) {
            v->sources.at[i] = v->sources.at[--v->sources.count];
            return sources;
        }
    }
    return NULL;
}

static void add_collective(converter *v, const tape_row *row)
{
    bool joins = row->kind == TAPE_JOIN, is_root = row->peer == v->rank;
    lmx_event *event = add_call(v, joins ? LMX_EVENT_CALL : LMX_EVENT_RETURN, row,
                                lmx_arena_copy(&v->log->strings, row_data(row), row->bytes));
    lmx_group members = recording_members(v->c->job, row->comm);
    uint64_t call = collective_key(row, row_data(row), row->bytes);
    const tape_row *sources = joins ? NULL : take_sources(v, row);
    if (sources) {
        int count = (int)(sources->bytes / sizeof(int32_t));
        lmx_sync *sync = count ? add_sync(v, event, count, 0) : NULL;
        for (int i = 0; i < count; i++)
            sync->keys[i] = key_for(call, 1 + (uint64_t)((const int32_t *)(sources + 1))[i]);
        return;
    }
    if (row->tag == TAPE_UPWARDS) {
        int place = lmx_find(members.ranks, members.count, v->rank);
        lmx_sync *sync = add_sync(v, event, joins || place < 0 ? 0 : place, joins);
        for (int i = 0; i < sync->takes + sync->gives; i++)
            sync->keys[i] = key_for(call, (uint64_t)(joins ? place : i));
        return;
    }
    if (joins ? row->tag == TAPE_FROM_ROOT && !is_root : row->tag == TAPE_TO_ROOT && !is_root)
        return;
    /* If a member's file ends before the call, then so does what is known of this rank. */
    bool whole =
        joins || row->tag == TAPE_FROM_ROOT || recording_joined(v->c->job, call) >= members.count;
    bool by_name = joins && join_is_pairwise(v->c->job, row);
    lmx_sync *sync = add_sync(v, event, !joins, joins + by_name);
    sync->keys[0] = key_for(call, whole ? 0 : (uint64_t)NEVER_GIVEN);
    if (by_name)
        sync->keys[1] = key_for(call, 1 + (uint64_t)v->rank);
}

/* ---- Printed lines ---- */

/* Leaves out colour codes, and a carriage return at the end. */
static void clean_line(lmx_text *line)
{
    size_t kept = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (line->at[i] == ESCAPE && line->at[i + 1] == '[') {
            for (i += 2; line->at[i] >= ' ' && line->at[i] < '@';)
                i++;
        } else if (line->at[i] && (line->at[i] != '\r' || i + 1 < line->count)) {
            line->at[kept++] = line->at[i];
        }
    }
    line->at[line->count = kept] = '\0';
}

/* A pattern may be slow on a long text, so the rest is kept in pieces. They overlap, so that no
 * word is lost between two. */
static void shorten_line(lmx_text *line, lmx_text *unread)
{
    for (size_t end = LONGEST_LINE; end < line->count; end += LONGEST_LINE) {
        lmx_text_printf(unread, "%.*s", OVERLAP + LONGEST_LINE, line->at + end - OVERLAP);
        lmx_text_add_bytes(unread, "", 1);
    }
    if (line->count > LONGEST_LINE)
        line->at[line->count = LONGEST_LINE] = '\0';
}

static void end_line(converter *v, thread_state *t)
{
    if (t->line.count) {
        clean_line(&t->line);
        shorten_line(&t->line, &v->c->job->unread);
        lmx_text_clear(&v->scratch);
        lmx_text_add_printable(&v->scratch, t->line.at);
        const char *text = lmx_text_string(&v->scratch);
        if (text[strspn(text, " ")])
            add(v, LMX_EVENT_NOTE, t->printed)->text = lmx_arena_string(&v->log->strings, text);
    }
    lmx_text_clear(&t->line);
    t->printed = NULL;
}

static void add_text(converter *v, thread_state *t, const tape_row *row)
{
    for (const char *at = row_data(row), *end = at + row->bytes; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((newline ? newline : end) - at);
        lmx_text_add_bytes(&t->line, at, length);
        t->printed = row;
        at += length + (newline != NULL);
        if (newline)
            end_line(v, t);
    }
}

/* ---- Messages ---- */

static void add_send(converter *v, const tape_row *row)
{
    const transfer *send = &v->own->transfers.at[row->number];
    if (send->cancelled)
        return;
    if (v->open_thread != row->thread || !v->open_thread)
        add(v, LMX_EVENT_CALL, row);
    lmx_event *event = add(v, LMX_EVENT_SEND, row);
    event->peer = row->peer;
    event->id = id_of(send);
    event->type = tags_type(v->c->tags, row->tag);
    if (send->probed)
        add_sync(v, event, 0, 1)->keys[0] = key_for(event->id, HAS_ARRIVED);
    lmx_text_clear(&v->scratch);
    if (event->type == other_tags)
        lmx_text_printf(&v->scratch, "\"tag %d:\"", row->tag);
    payload_add_values(&v->scratch, row);
    if (!v->scratch.count)
        return;
    static const char before[] = "{\"values\":[", after[] = "]}";
    char *payload =
        lmx_arena_allocate(&v->log->strings, sizeof before + v->scratch.count + sizeof after, 1);
    stpcpy(stpcpy(stpcpy(payload, before), v->scratch.at), after);
    event->payload = payload;
}

static void add_receive(converter *v, const tape_row *row)
{
    const transfer *send = v->own->transfers.at[row->number].match;
    lmx_event *event = add(v, LMX_EVENT_RECEIVE, row);
    event->peer = row->peer;
    event->id = send ? id_of(send) : 0;
    event->type = tags_type(v->c->tags, row->tag);
}

/* A synchronous send cannot complete before its receive has begun, which a matched probe is not. */
static void add_handshake(converter *v, const tape_row *row)
{
    const transfer *own = &v->own->transfers.at[row->number];
    bool posts = row->kind != TAPE_DELIVERED;
    if (!own->match || (posts && !own->match->delivered) ||
        (row->kind == TAPE_POST && own->taken_later))
        return;
    lmx_event *event = posts ? add_call(v, LMX_EVENT_CALL, row, "MPI_Recv")
                             : add_call(v, LMX_EVENT_RETURN, row, "MPI_Ssend");
    event->peer = own->match->rank;
    add_sync(v, event, !posts, posts)->keys[0] =
        key_for(id_of(posts ? own->match : own), IS_AWAITED);
}

/* A probe is worth a step only if the thread does something else before it takes the message. */
static void settle_probe(converter *v, thread_state *t, const tape_row *next)
{
    if (!t->seen || next->kind == TAPE_POST || next->kind == TAPE_TAKE ||
        next->kind == TAPE_PAUSE ||
        (next->kind == TAPE_PROBE && v->own->probed.at[v->probes] == t->seen))
        return;
    if (next->kind != TAPE_RECEIVE || v->own->transfers.at[next->number].match != t->seen) {
        lmx_event *event = add_call(v, LMX_EVENT_RETURN, t->probe, "MPI_Probe");
        event->peer = t->seen->rank;
        add_sync(v, event, 1, 0)->keys[0] = key_for(id_of(t->seen), HAS_ARRIVED);
    }
    t->seen = NULL;
}

/* ---- libmutex's own trace ---- */

static bool add_lock_lines(converter *v, const tape_row *row, lmx_error *error)
{
    lmx_arena memory = {0};
    bool valid = true;
    size_t first = v->log->events.count;
    char *lines = lmx_arena_copy(&memory, row_data(row), row->bytes), *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line && valid;
         line = strtok_r(NULL, "\n", &rest)) {
        const json *parsed = json_parse(line, &memory),
                   *lock = json_typed(parsed, "lock", JSON_OBJECT);
        valid =
            lock ? run_read_lock(v->c->run, lock, error) : run_read_event(v->c->run, parsed, error);
    }
    for (size_t i = first; i < v->log->events.count; i++)
        v->log->events.at[i].time = seconds_at(v->c, row->time);
    v->open_thread = 0;
    lmx_arena_free(&memory);
    return valid;
}

/* Whether the thread has done more than let others go on and print. Waiting for the answer to a
 * message that it has just sent is part of sending that. */
static bool ends_sending(const thread_state *t, const tape_row *row)
{
    return row->kind == TAPE_PAUSE || row->kind == TAPE_RETURN ||
           (row->kind == TAPE_RECEIVE && t->sent_to != row->peer + 1);
}

static bool add_line(converter *v, const tape_row *row, lmx_error *error)
{
    thread_state *t = &v->threads[row->thread];
    if (t->printed && row->tag != t->printed->tag)
        end_line(v, t);
    settle_probe(v, t, row);
    if (t->since == 0 || ends_sending(t, row))
        t->since = seconds_at(v->c, row->time);
    if (row->kind == TAPE_SEND || row->kind == TAPE_RECEIVE || row->kind == TAPE_PAUSE)
        t->sent_to = row->kind == TAPE_SEND ? row->peer + 1 : 0;
    switch (row->kind) {
    case TAPE_TEXT: add_text(v, t, row); break;
    case TAPE_PAUSE: v->open_thread = 0; break;
    case TAPE_SEND: add_send(v, row); break;
    case TAPE_RECEIVE: add_receive(v, row); break;
    case TAPE_SOURCES: LMX_PUSH(v->sources, row); break;
    case TAPE_POST:
    case TAPE_TAKE:
    case TAPE_DELIVERED: add_handshake(v, row); break;
    case TAPE_JOIN:
    case TAPE_RETURN: add_collective(v, row); break;
    case TAPE_PROBE:
        t->probe = row;
        t->seen = v->own->probed.at[v->probes++];
        break;
    case TAPE_LOCKS: return add_lock_lines(v, row, error);
    default: break;
    }
    return true;
}

/* A line with no end of its own ends where its thread does something else. That is known only from
 * the thread's next row, and other threads may write many before it. */
static bool *find_last_pieces(const tape *file)
{
    LMX_ARRAY(bool) is_last = {0};
    size_t *latest = lmx_allocate(file->threads + 1, sizeof *latest);
    EACH_ROW(row, file)
    {
        if (latest[row->thread] && row->kind == TAPE_TEXT)
            is_last.at[latest[row->thread] - 1] = false;
        LMX_PUSH(is_last, true);
        latest[row->thread] = is_last.count;
    }
    free(latest);
    return is_last.at;
}

/* Adds messages that have arrived while their rank still tests for others. It has learnt nothing
 * from them, so they go last, where they order nothing. */
static void add_unseen_arrivals(converter *v)
{
    EACH_ROW(row, &v->own->file)
    if (row->kind == TAPE_ARRIVED && v->own->transfers.at[row->number].receive == row)
        add_receive(v, row);
}

bool events_add_rank(const conversion *c, int rank, lmx_error *error)
{
    const rank_recording *own = &c->job->ranks[rank];
    converter v = {c, &c->run->log, rank, own,
                   lmx_allocate(own->file.threads + 1, sizeof(thread_state))};
    bool valid = true, *is_last = find_last_pieces(&own->file);
    size_t index = 0;
    EACH_ROW(row, &own->file)
    {
        if (!(valid = add_line(&v, row, error)))
            break;
        if (is_last[index++] && v.threads[row->thread].printed)
            end_line(&v, &v.threads[row->thread]);
    }
    if (valid && !c->run->cut)
        add_unseen_arrivals(&v);
    for (uint32_t thread = 0; thread <= own->file.threads; thread++)
        lmx_text_free(&v.threads[thread].line);
    free(is_last);
    free(v.sources.at);
    free(v.threads);
    lmx_text_free(&v.scratch);
    return valid;
}
