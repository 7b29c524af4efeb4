#include "recording/match.h"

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

static void *find_or_add(job_recording *job, void **tree, const void *blank, size_t bytes,
                         int (*compare)(const void *, const void *))
{
    void **found = tfind(blank, tree, compare);
    if (!found &&
        !(found = tsearch(lmx_arena_duplicate(&job->memory, blank, 1, bytes), tree, compare)))
        lmx_on_out_of_memory();
    return found ? *found : NULL;
}

static channel *channel_of(job_recording *job, uint64_t comm, int from, int to, int tag)
{
    return find_or_add(job, &job->channels, &(channel){{comm, from, to, tag}}, sizeof(channel),
                       by_name);
}

static fact *fact_about(job_recording *job, uint64_t key)
{
    return find_or_add(job, &job->facts, &(fact){key}, sizeof(fact), by_key);
}

/* MPI_COMM_WORLD is the first communicator that a rank declares. */
uint64_t recording_world(const job_recording *job)
{
    EACH_ROW(row, &job->ranks[0].file)
    if (row->kind == TAPE_COMM)
        return row->comm;
    return 0;
}

lmx_group recording_members(const job_recording *job, uint64_t comm)
{
    fact **found = tfind(&comm, &job->facts, by_key);
    return found && (*found)->group.ranks ? (*found)->group : (lmx_group){0};
}

int recording_joined(const job_recording *job, uint64_t key)
{
    fact **found = tfind(&key, &job->facts, by_key);
    return found ? (*found)->group.count : 0;
}

/* The key includes the call's name and root, so calls that do not belong together never match. */
uint64_t collective_key(const tape_row *row, const char *name, size_t length)
{
    return lmx_hash(name, length, lmx_scramble(row->comm + row->number) + (uint64_t)row->peer);
}

static uint64_t pairwise_key(const tape_row *row)
{
    return collective_key(row, "", 0);
}

bool join_is_pairwise(const job_recording *job, const tape_row *join)
{
    return tfind(&(uint64_t){pairwise_key(join)}, &job->facts, by_key);
}

bool post_fits_send(const tape_row *post, int rank, const transfer *send)
{
    return send->start->comm == post->comm && send->start->peer == rank &&
           (post->peer == TAPE_ANY || post->peer == send->rank) &&
           (post->tag == TAPE_ANY || post->tag == send->start->tag);
}

static void gather(job_recording *job, int rank)
{
    rank_recording *own = &job->ranks[rank];
    EACH_ROW(row, &own->file)
    {
        fact *about;
        switch (row->kind) {
        case TAPE_SEND:
        case TAPE_POST: LMX_PUSH(own->transfers, (transfer){row, .rank = rank}); break;
        case TAPE_ARRIVED:
        case TAPE_RECEIVE: own->transfers.at[row->number].receive = row; break;
        case TAPE_CANCEL: own->transfers.at[row->number].cancelled = true; break;
        case TAPE_DELIVERED: own->transfers.at[row->number].delivered = true; break;
        case TAPE_TAKE: own->transfers.at[row->number].taken_later = true; break;
        case TAPE_SOURCES:
            if (row->bytes)
                fact_about(job, pairwise_key(row));
            break;
        case TAPE_COMM:
            fact_about(job, row->comm)->group =
                (lmx_group){(int)(row->bytes / sizeof(int)), (const int *)(row + 1)};
            break;
        case TAPE_JOIN:
            about = fact_about(job, collective_key(row, row_data(row), row->bytes));
            about->group.count += !about->group.ranks;
            break;
        default: break;
        }
    }
    for (size_t i = 0; i < own->transfers.count; i++) {
        transfer *t = &own->transfers.at[i];
        if (t->start->kind == TAPE_POST && t->receive)
            channel_of(job, t->start->comm, t->receive->peer, rank, t->receive->tag)->spare--;
        if (t->start->kind == TAPE_POST || t->cancelled)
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
           post_fits_send(open->at[*served]->start, rank, c->first);
         c->spare--)
        take(c, open->at[(*served)++]);
}

static void match_posts(job_recording *job, int rank)
{
    rank_recording *own = &job->ranks[rank];
    transfer_list open = {0};
    size_t served = 0;
    EACH_ROW(row, &own->file)
    {
        if (row->kind == TAPE_PROBE) {
            transfer *seen = channel_of(job, row->comm, row->peer, rank, row->tag)->first;
            LMX_PUSH(own->probed, seen);
            if (seen)
                seen->probed = true;
        }
        transfer *post = row->kind == TAPE_POST ? &own->transfers.at[row->number] : NULL;
        if (!post || (post->cancelled && !post->receive))
            continue;
        const tape_row *known = post->receive ? post->receive : row;
        if (!post->receive && (row->peer == TAPE_ANY || row->tag == TAPE_ANY)) {
            LMX_PUSH(open, post);
            continue;
        }
        channel *c = channel_of(job, row->comm, known->peer, rank, known->tag);
        if (post->receive)
            serve_open_posts(&open, &served, c, rank);
        else
            c->spare--;
        take(c, post);
    }
    free(open.at);
}

void recording_match(job_recording *job)
{
    for (int rank = 0; rank < job->size; rank++)
        gather(job, rank);
    for (int rank = 0; rank < job->size; rank++)
        match_posts(job, rank);
}

void recording_free(job_recording *job)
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
    lmx_text_free(&job->unread);
    lmx_arena_free(&job->memory);
    *job = (job_recording){0};
}
