/* Which send each receive got, and who took part in each collective call.
 *
 * MPI lets no message overtake another with the same sender, receiver, communicator and tag. So the
 * k-th such receive, in the order of posting, got the k-th such send.
 */
#ifndef LMX_CALLS_MATCH_H
#define LMX_CALLS_MATCH_H

#include "base/memory.h"
#include "calls/file.h"
#include "core/event.h"

/* A send or a post. */
typedef struct transfer {
    const calls_record *start, *receive; /* the second is a post's, once it has its message */
    struct transfer *match;              /* the other end, or NULL */
    struct transfer *next;               /* send on the same channel */
    int rank;
    bool cancelled, delivered, probed;
    bool taken_later; /* than it was matched, as CALLS_TAKE says */
} transfer;

typedef struct {
    calls_file file;
    LMX_ARRAY(const lmx_site *) sites; /* by number, in the run's memory; with gaps */
    LMX_ARRAY(transfer) transfers;     /* by number */
    LMX_ARRAY(transfer *) probed;      /* the send that each probe saw, or NULL */
} rank_calls;

typedef struct {
    int size;
    rank_calls *ranks;
    void *channels, *facts; /* trees for tsearch */
    lmx_arena memory;
} job_calls;

static inline const lmx_site *calls_site(const job_calls *job, int rank, uint32_t number)
{
    return number < job->ranks[rank].sites.count ? job->ranks[rank].sites.at[number] : NULL;
}

void calls_match(job_calls *job);
void calls_free(job_calls *job);

/* Whether a post or probe of `rank` could take this send. */
bool calls_fit(const calls_record *post, int rank, const transfer *send);

uint64_t calls_world(const job_calls *job);
/* Empty if the communicator is not known. */
lmx_group calls_members(const job_calls *job, uint64_t comm);
/* The same for all who take part in one collective call. */
uint64_t calls_collective_key(const calls_record *record, const char *name, size_t length);
int calls_joined(const job_calls *job, uint64_t key);
/* Whether data comes to some member from only a part of the others, in this join's call. */
bool calls_are_pairwise(const job_calls *job, const calls_record *join);

#endif
