#include "recording/standstill.h"

enum { MOST_NAMED = 8 };

static bool is_untaken_send(const transfer *t)
{
    return t && t->start->kind == TAPE_SEND && !t->cancelled && !t->match;
}

static bool is_open_post(const transfer *t)
{
    return t->start->kind == TAPE_POST && !t->cancelled && !t->receive && !t->match;
}

static const transfer *transfer_of(const job_recording *job, int rank, const tape_row *awaited)
{
    const rank_recording *own = &job->ranks[rank];
    return awaited->kind != TAPE_PROBE && awaited->number < own->transfers.count
               ? &own->transfers.at[awaited->number]
               : NULL;
}

/* Whether its other end is there, so that it only takes long, as a large message does. */
static bool is_under_way(const job_recording *job, int rank, const tape_row *awaited)
{
    const transfer *own = transfer_of(job, rank, awaited);
    if (own && own->match)
        return true;
    for (int other = 0; other < job->size; other++) {
        for (size_t i = 0; i < job->ranks[other].transfers.count; i++) {
            const transfer *t = &job->ranks[other].transfers.at[i];
            if (awaited->kind == TAPE_SEND
                    ? own && is_open_post(t) && post_fits_send(t->start, other, own)
                    : is_untaken_send(t) && post_fits_send(awaited, rank, t))
                return true;
        }
    }
    return false;
}

static bool has_joined(const tape *file, uint64_t key)
{
    EACH_ROW(row, file)
    if (row->kind == TAPE_JOIN && collective_key(row, row_data(row), row->bytes) == key)
        return true;
    return false;
}

/* What a thread waits for: in a sentence, and in brief for a picture. */
typedef struct {
    lmx_text sentence, awaited;
    LMX_ARRAY(int) from;
    bool from_any;
} description;

static void add_source(description *d, int rank)
{
    if (lmx_find(d->from.at, (int)d->from.count, rank) < 0)
        LMX_PUSH(d->from, rank);
}

static bool tell_absent(const conversion *c, const tape_thread *thread, description *d)
{
    lmx_text *text = &d->sentence;
    lmx_group members = recording_members(c->job, thread->awaited.comm);
    size_t length = strnlen(thread->collective, TAPE_NAME_BYTES);
    uint64_t key = collective_key(&thread->awaited, thread->collective, length);
    int absent = members.count - recording_joined(c->job, key), named = 0;
    if (strncmp(thread->call, thread->collective, TAPE_NAME_BYTES) != 0)
        lmx_text_printf(text, " for %.*s", (int)length, thread->collective);
    lmx_text_clear(&d->awaited);
    lmx_text_printf(&d->awaited, "%.*s", (int)length, thread->collective);
    for (int i = 0; i < members.count && named < absent && named < MOST_NAMED; i++) {
        if (has_joined(&c->job->ranks[members.ranks[i]].file, key))
            continue;
        lmx_text_printf(text, "%s %s", named++ ? "," : ", which", c->run->names[members.ranks[i]]);
        add_source(d, members.ranks[i]);
    }
    if (named)
        lmx_text_printf(text, "%s %s not called", absent > named ? " and others" : "",
                        absent == 1 ? "has" : "have");
    return absent > 0;
}

static void tell_message(const conversion *c, const tape_row *awaited, lmx_text *text)
{
    const char *peer = awaited->peer >= 0 && awaited->peer < c->run->size
                           ? c->run->names[awaited->peer]
                           : "any rank";
    if (awaited->kind == TAPE_SEND)
        lmx_text_printf(text, "%s receives ", peer);
    if (awaited->tag == TAPE_ANY)
        lmx_text_add(text, "any tag");
    else
        tags_tell(text, c->tags, awaited->tag);
    if (awaited->kind != TAPE_SEND)
        lmx_text_printf(text, " from %s", peer);
    if (awaited->comm != recording_world(c->job))
        lmx_text_add(text, ", on another communicator than MPI_COMM_WORLD");
}

/* Several different things are only "a message". */
static void note_message(const conversion *c, const tape_row *awaited, description *d)
{
    lmx_text words = {0};
    lmx_text_add(&words, awaited->kind == TAPE_SEND ? "a receive of " : "");
    if (awaited->tag == TAPE_ANY)
        lmx_text_add(&words, "a message");
    else
        tags_tell(&words, c->tags, awaited->tag);
    bool differs = d->awaited.count && strcmp(d->awaited.at, words.at) != 0;
    lmx_text_clear(&d->awaited);
    lmx_text_add(&d->awaited, differs ? "a message" : words.at);
    lmx_text_free(&words);
    if (awaited->peer >= 0 && awaited->peer < c->run->size)
        add_source(d, awaited->peer);
    else
        d->from_any = true;
}

static bool has_any_under_way(const rank_recording *own)
{
    for (size_t i = 0; i < own->transfers.count; i++)
        if (own->transfers.at[i].start->kind == TAPE_POST && own->transfers.at[i].match &&
            !own->transfers.at[i].receive)
            return true;
    return false;
}

/* Returns whether what it waits for has yet to be set going by another rank. */
static bool tell_awaited(const conversion *c, int rank, const tape_thread *thread, description *d)
{
    lmx_text *text = &d->sentence;
    const tape_row *awaited = &thread->awaited;
    if (awaited->kind == TAPE_JOIN)
        return tell_absent(c, thread, d);
    note_message(c, awaited, d);
    bool finds = awaited->kind == TAPE_PROBE && awaited->number;
    lmx_text_add(text, awaited->kind == TAPE_SEND ? " until "
                       : finds                    ? " that finds, and never receives, "
                                                  : " for ");
    tell_message(c, awaited, text);
    if (thread->others)
        lmx_text_printf(text, ", and for %u more request%s", thread->others,
                        lmx_plural(thread->others));
    return finds || (awaited->kind && !is_under_way(c->job, rank, awaited) &&
                     !(thread->others && has_any_under_way(&c->job->ranks[rank])));
}

/* The entries from `first` to `end` are those of one thread. */
static lmx_wait_kind tell_wait(const conversion *c, int rank, const tape_thread *first,
                               const tape_thread *end, description *d)
{
    lmx_text *text = &d->sentence;
    switch (first->activity) {
    case TAPE_JOINED: lmx_text_add(text, "for another of its threads"); return LMX_FOR_THREAD;
    case TAPE_DOZING: lmx_text_add(text, "in a loop of short sleeps"); return LMX_DOZING;
    case TAPE_LOOPING:
        lmx_text_add(text, "in a loop that looks for no message");
        return LMX_LOOPING;
    case TAPE_BLOCKED:
    case TAPE_POLLING: break;
    default: lmx_text_add(text, "in a sleep, or for something outside MPI"); return LMX_RESTING;
    }
    bool polls = first->activity == TAPE_POLLING, needs_others = true;
    for (const tape_thread *each = first; each < end; each++) {
        lmx_text_add(text, each > first ? ", and" : polls ? "in a loop of" : "in");
        if (each == first || strncmp(each->call, each[-1].call, TAPE_NAME_BYTES) != 0)
            lmx_text_printf(text, " %.*s%s", TAPE_NAME_BYTES, each->call,
                            strncmp(each->call, "MPI_Mprobe", TAPE_NAME_BYTES) == 0
                                ? " (which mpi4py's recv calls too)"
                                : "");
        needs_others &= tell_awaited(c, rank, each, d);
    }
    lmx_text_add(text, needs_others ? "" : "; MPI may still be at work on that");
    return !needs_others ? LMX_UNDER_WAY : polls ? LMX_POLLING : LMX_IN_MPI;
}

static void tell_site(const tape *file, uint32_t entry, const lmx_site *site, lmx_text *text)
{
    EACH_ROW(row, file)
    {
        lmx_error said;
        if (row->kind != TAPE_WAITS || row->number != entry)
            continue;
        lmx_error_set(&said, "%.*s", (int)row->bytes, row_data(row));
        char *rest = said.text + strcspn(said.text, "\t");
        if (*rest)
            *rest++ = '\0';
        lmx_text_clear(text);
        lmx_text_add_printable(text, said.text);
        run_tell_site(text, site);
        lmx_text_add_printable(text, rest);
        return;
    }
    run_tell_site(text, site);
}

static void add_waits(const conversion *c, int rank)
{
    const tape_header *header = c->job->ranks[rank].file.header;
    const tape_thread *last = header->threads + header->thread_count, *end;
    for (const tape_thread *first = header->threads; first < last; first = end) {
        lmx_arena *memory = &c->run->log.strings;
        description d = {0};
        for (end = first + 1;
             end < last && first->awaited.thread && end->awaited.thread == first->awaited.thread;)
            end++;
        lmx_wait_info wait = {tell_wait(c, rank, first, end, &d)};
        wait.awaited = lmx_arena_string(memory, d.awaited.at);
        if (!d.from_any)
            wait.from =
                (lmx_group){(int)d.from.count,
                            lmx_arena_duplicate(memory, d.from.at, d.from.count, sizeof(int))};
        const lmx_site *site = recording_site(c->job, rank, first->awaited.site);
        tell_site(&c->job->ranks[rank].file, (uint32_t)(first - header->threads), site,
                  &d.sentence);
        lmx_event *event = lmx_log_add(&c->run->log, LMX_EVENT_WAIT, rank, 0, c->run->seconds);
        event->lock = PROGRAM_LOCK;
        event->site = site;
        event->wait = lmx_arena_duplicate(memory, &wait, 1, sizeof wait);
        event->text = lmx_arena_string(memory, d.sentence.at);
        lmx_text_free(&d.sentence);
        lmx_text_free(&d.awaited);
        free(d.from.at);
    }
}

void standstill_add_waits(const conversion *c)
{
    int64_t last_message = 0, first_look = INT64_MAX;
    for (int rank = 0; rank < c->job->size; rank++) {
        const tape_header *header = c->job->ranks[rank].file.header;
        if (!header || (!c->run->is_explored && (!header->thread_count || header->ending)))
            return;
        last_message = header->active > last_message ? header->active : last_message;
        first_look = header->alive < first_look ? header->alive : first_look;
    }
    for (int rank = 0; (last_message < first_look || c->run->is_stuck) && rank < c->job->size;
         rank++)
        add_waits(c, rank);
}
