#include "calls/match.h"

#include "base/random.h"

#include <search.h>

typedef struct {
    uint64_t comm;
    int from, to, tag, unused;
} channel_name;

typedef struct {
    channel_name name;
    transfer *first, *last; /* the sends that no post has taken yet */
    int spare;              /* its sends, less its completed receives */
} channel;

/* About a communicator or a collective call. */
typedef struct {
    uint64_t key;
    lmx_group group;
} fact;

static int by_name(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(channel_name));
}

static int by_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static void *find_or_add(job_calls *job, void **tree, const void *blank, size_t bytes,
                         int (*compare)(const void *, const void *))
{
    void **found = tfind(blank, tree, compare);
    if (!found &&
        !(found = tsearch(lmx_arena_duplicate(&job->memory, blank, 1, bytes), tree, compare)))
        lmx_on_out_of_memory();
    return found ? *found : NULL;
}

static channel *channel_of(job_calls *job, uint64_t comm, int from, int to, int tag)
{
    return find_or_add(job, &job->channels, &(channel){{comm, from, to, tag}}, sizeof(channel),
                       by_name);
}

static fact *fact_about(job_calls *job, uint64_t key)
{
    return find_or_add(job, &job->facts, &(fact){key}, sizeof(fact), by_key);
}

/* It is the first that a rank declares. */
uint64_t calls_world(const job_calls *job)
{
    EACH_CALL (record, &job->ranks[0].file)
        if (record->kind == CALLS_COMM)
            return record->comm;
    return 0;
}

lmx_group calls_members(const job_calls *job, uint64_t comm)
{
    fact **found = tfind(&comm, &job->facts, by_key);
    return found && (*found)->group.ranks ? (*found)->group : (lmx_group){0};
}

int calls_joined(const job_calls *job, uint64_t key)
{
    fact **found = tfind(&key, &job->facts, by_key);
    return found ? (*found)->group.count : 0;
}

/* With the name and root in it, calls that do not belong together never meet. */
uint64_t calls_collective_key(const calls_record *record, const char *name, size_t length)
{
    return lmx_hash(name, length,
                    lmx_scramble(record->comm + record->number) + (uint64_t)record->peer);
}

static uint64_t pairwise_key(const calls_record *record)
{
    return calls_collective_key(record, "", 0);
}

bool calls_are_pairwise(const job_calls *job, const calls_record *join)
{
    return tfind(&(uint64_t){pairwise_key(join)}, &job->facts, by_key);
}

bool calls_fit(const calls_record *post, int rank, const transfer *send)
{
    return send->start->comm == post->comm && send->start->peer == rank &&
           (post->peer == CALLS_ANY || post->peer == send->rank) &&
           (post->tag == CALLS_ANY || post->tag == send->start->tag);
}

static void gather(job_calls *job, int rank)
{
    rank_calls *own = &job->ranks[rank];
    EACH_CALL (record, &own->file) {
        fact *about;
        switch (record->kind) {
        case CALLS_SEND:
        case CALLS_POST: LMX_PUSH(own->transfers, (transfer){record, .rank = rank}); break;
        case CALLS_ARRIVED:
        case CALLS_RECEIVE: own->transfers.at[record->number].receive = record; break;
        case CALLS_CANCEL: own->transfers.at[record->number].cancelled = true; break;
        case CALLS_DELIVERED: own->transfers.at[record->number].delivered = true; break;
        case CALLS_TAKE: own->transfers.at[record->number].taken_later = true; break;
        case CALLS_SOURCES:
            if (record->bytes)
                fact_about(job, pairwise_key(record));
            break;
        case CALLS_COMM:
            fact_about(job, record->comm)->group =
                (lmx_group){(int)(record->bytes / sizeof(int)), (const int *)(record + 1)};
            break;
        case CALLS_JOIN:
            about =
                fact_about(job, calls_collective_key(record, calls_data(record), record->bytes));
            about->group.count += !about->group.ranks;
            break;
        default: break;
        }
    }
    for (size_t i = 0; i < own->transfers.count; i++) {
        transfer *t = &own->transfers.at[i];
        if (t->start->kind == CALLS_POST && t->receive)
            channel_of(job, t->start->comm, t->receive->peer, rank, t->receive->tag)->spare--;
        if (t->start->kind == CALLS_POST || t->cancelled)
            continue;
        channel *c = channel_of(job, t->start->comm, rank, t->start->peer, t->start->tag);
        *(c->first ? &c->last->next : &c->first) = t;
        c->last = t;
        c->spare++;
    }
}

static void take(channel *c, transfer *post)
{
    if (!(post->match = c->first))
        return;
    c->first->match = post;
    c->first = c->first->next;
}

typedef LMX_ARRAY(transfer *) transfer_list;

/* A post with a wildcard that was never completed does not say what it got. But it must have got
 * something, if a later post got a message that would have suited it. */
static void serve_open_posts(transfer_list *open, size_t *served, channel *c, int rank)
{
    for (; *served < open->count && c->spare > 0 && c->first &&
           calls_fit(open->at[*served]->start, rank, c->first);
         c->spare--)
        take(c, open->at[(*served)++]);
}

static void match_posts(job_calls *job, int rank)
{
    rank_calls *own = &job->ranks[rank];
    transfer_list open = {0};
    size_t served = 0;
    EACH_CALL (record, &own->file) {
        if (record->kind == CALLS_PROBE) {
            transfer *seen = channel_of(job, record->comm, record->peer, rank, record->tag)->first;
            LMX_PUSH(own->probed, seen);
            if (seen)
                seen->probed = true;
        }
        transfer *post = record->kind == CALLS_POST ? &own->transfers.at[record->number] : NULL;
        if (!post || (post->cancelled && !post->receive))
            continue;
        const calls_record *known = post->receive ? post->receive : record;
        if (!post->receive && (record->peer == CALLS_ANY || record->tag == CALLS_ANY)) {
            LMX_PUSH(open, post);
            continue;
        }
        channel *c = channel_of(job, record->comm, known->peer, rank, known->tag);
        if (post->receive)
            serve_open_posts(&open, &served, c, rank);
        else
            c->spare--;
        take(c, post);
    }
    free(open.at);
}

void calls_match(job_calls *job)
{
    for (int rank = 0; rank < job->size; rank++)
        gather(job, rank);
    for (int rank = 0; rank < job->size; rank++)
        match_posts(job, rank);
}

void calls_free(job_calls *job)
{
    while (job->channels)
        tdelete(*(void **)job->channels, &job->channels, by_name);
    while (job->facts)
        tdelete(*(void **)job->facts, &job->facts, by_key);
    for (int rank = 0; rank < job->size; rank++) {
        free(job->ranks[rank].file.header);
        free(job->ranks[rank].transfers.at);
        free(job->ranks[rank].probed.at);
        free(job->ranks[rank].sites.at);
    }
    free(job->ranks);
    lmx_arena_free(&job->memory);
    *job = (job_calls){0};
}
