#include "calls/standstill.h"

/* Three times as long as the recorder takes to look at its threads again. */
#define LEAST_QUIET 0.3

enum { MOST_NAMED = 8 };

static bool is_untaken_send(const transfer *t)
{
    return t && t->start->kind == CALLS_SEND && !t->cancelled && !t->match;
}

static bool is_open_post(const transfer *t)
{
    return t->start->kind == CALLS_POST && !t->cancelled && !t->receive && !t->match;
}

static const transfer *transfer_of(const job_calls *job, int rank, const calls_record *awaited)
{
    const rank_calls *own = &job->ranks[rank];
    return awaited->kind != CALLS_PROBE && awaited->number < own->transfers.count
               ? &own->transfers.at[awaited->number]
               : NULL;
}

/* Whether its other end is there, so that it only takes long, as a large message does. */
static bool is_under_way(const job_calls *job, int rank, const calls_record *awaited)
{
    const transfer *own = transfer_of(job, rank, awaited);
    if (own && own->match)
        return true;
    for (int other = 0; other < job->size; other++) {
        for (size_t i = 0; i < job->ranks[other].transfers.count; i++) {
            const transfer *t = &job->ranks[other].transfers.at[i];
            if (awaited->kind == CALLS_SEND
                    ? own && is_open_post(t) && calls_fit(t->start, other, own)
                    : is_untaken_send(t) && calls_fit(awaited, rank, t))
                return true;
        }
    }
    return false;
}

static bool has_joined(const calls_file *file, uint64_t key)
{
    EACH_CALL (record, file)
        if (record->kind == CALLS_JOIN &&
            calls_collective_key(record, calls_data(record), record->bytes) == key)
            return true;
    return false;
}

static bool tell_absent(const conversion *c, const calls_thread *thread, lmx_text *text)
{
    lmx_group members = calls_members(c->job, thread->awaited.comm);
    size_t length = strnlen(thread->collective, CALLS_NAME_BYTES);
    uint64_t key = calls_collective_key(&thread->awaited, thread->collective, length);
    int absent = members.count - calls_joined(c->job, key), named = 0;
    if (strncmp(thread->call, thread->collective, CALLS_NAME_BYTES) != 0)
        lmx_text_printf(text, " for %.*s", (int)length, thread->collective);
    for (int i = 0; i < members.count && named < absent && named < MOST_NAMED; i++)
        if (!has_joined(&c->job->ranks[members.ranks[i]].file, key))
            lmx_text_printf(text, "%s %s", named++ ? "," : ", which",
                            c->run->names[members.ranks[i]]);
    lmx_text_printf(text, "%s %s not called", absent > named ? " and others" : "",
                    absent == 1 ? "has" : "have");
    return absent > 0;
}

static void tell_message(const conversion *c, const calls_thread *thread, lmx_text *text)
{
    const calls_record *awaited = &thread->awaited;
    const char *peer = awaited->peer >= 0 && awaited->peer < c->run->size
                           ? c->run->names[awaited->peer]
                           : "any rank";
    if (awaited->kind == CALLS_SEND)
        lmx_text_printf(text, " until %s receives ", peer);
    else
        lmx_text_add(text, " for ");
    if (awaited->tag == CALLS_ANY)
        lmx_text_add(text, "any tag");
    else
        tags_tell(text, c->tags, awaited->tag);
    if (awaited->kind != CALLS_SEND)
        lmx_text_printf(text, " from %s", peer);
    if (awaited->comm != calls_world(c->job))
        lmx_text_add(text, ", on another communicator than MPI_COMM_WORLD");
}

/* Returns false if the thread is not stuck. */
static bool tell_wait(const conversion *c, int rank, const calls_thread *thread, lmx_text *text)
{
    switch (thread->activity) {
    case CALLS_JOINED: lmx_text_add(text, "for another of its threads"); return true;
    case CALLS_DOZING: lmx_text_add(text, "in a loop of short sleeps"); return true;
    case CALLS_LOOPING: lmx_text_add(text, "in a loop that makes no MPI call"); return true;
    case CALLS_BLOCKED:
    case CALLS_POLLING: break;
    default: return false;
    }
    lmx_text_printf(text, "in %s%.*s", thread->activity == CALLS_POLLING ? "a loop of " : "",
                    CALLS_NAME_BYTES, thread->call);
    lmx_text_add(
        text, strncmp(thread->call, "MPI_Mprobe", CALLS_NAME_BYTES) == 0 ? " (mpi4py's recv)" : "");
    if (thread->awaited.kind == CALLS_JOIN)
        return tell_absent(c, thread, text);
    tell_message(c, thread, text);
    if (thread->others)
        lmx_text_printf(text, ", and for %u more request%s", thread->others,
                        lmx_plural(thread->others));
    return thread->awaited.kind && !is_under_way(c->job, rank, &thread->awaited);
}

static bool add_wait(const conversion *c, int rank, const calls_thread *thread)
{
    static const lmx_wait_info waits[] = {[CALLS_BLOCKED] = {LMX_IN_MPI},
                                          [CALLS_JOINED] = {LMX_FOR_THREAD},
                                          [CALLS_POLLING] = {LMX_POLLING},
                                          [CALLS_DOZING] = {LMX_DOZING},
                                          [CALLS_LOOPING] = {LMX_LOOPING}};
    lmx_text text = {0};
    bool stuck = tell_wait(c, rank, thread, &text);
    if (stuck) {
        lmx_event *event = lmx_log_add(&c->run->log, LMX_EVENT_WAIT, rank, 0, c->run->seconds);
        event->lock = PROGRAM_LOCK;
        event->wait = &waits[thread->activity];
        event->text = lmx_arena_string(&c->run->log.strings, text.at);
    }
    lmx_text_free(&text);
    return stuck;
}

void standstill_add_waits(const conversion *c)
{
    size_t before = c->run->log.events.count;
    bool still = true;
    for (int rank = 0; still && rank < c->job->size; rank++) {
        const calls_header *header = c->job->ranks[rank].file.header;
        still = header && header->thread_count &&
                seconds_at(c, header->active) + LEAST_QUIET <= c->run->seconds;
    }
    for (int rank = 0; still && rank < c->job->size; rank++) {
        const calls_header *header = c->job->ranks[rank].file.header;
        for (uint32_t i = 0; still && i < header->thread_count; i++)
            still = add_wait(c, rank, &header->threads[i]);
    }
    if (!still)
        c->run->log.events.count = before;
}
