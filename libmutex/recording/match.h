/* Which send each receive got, and who took part in each collective call.
 *
 * MPI lets no message overtake another with the same sender, receiver, communicator and tag. So the
 * k-th such receive, in the order of posting, got the k-th such send.
 */
#ifndef LMX_RECORDING_MATCH_H
#define LMX_RECORDING_MATCH_H

#include "base/memory.h"
#include "base/text.h"
#include "core/event.h"
#include "recording/tape.h"

/* A send, or a post: a receive from the moment at which the program starts it. */
typedef struct transfer {
    const tape_row *start, *receive; /* the second is a post's, once it has its message */
    struct transfer *match;          /* the other end, or NULL */
    struct transfer *next;           /* the next send on the same channel */
    int rank;
    bool cancelled, delivered, probed;
    bool taken_later; /* a matched probe set it aside first; see TAPE_TAKE */
} transfer;

typedef struct {
    tape file;
    LMX_ARRAY(const lmx_site *) sites; /* by number, in the run's memory; with gaps */
    LMX_ARRAY(transfer) transfers;     /* by number */
    LMX_ARRAY(transfer *) probed;      /* the send that each probe saw, or NULL */
} rank_recording;

typedef struct {
    int size;
    rank_recording *ranks;
    void *channels, *facts; /* trees for tsearch */
    lmx_text unread;        /* what is left out of long lines, in pieces that each end with a 0 */
    lmx_arena memory;
} job_recording;

static inline const lmx_site *recording_site(const job_recording *job, int rank, uint32_t number)
{
    return number < job->ranks[rank].sites.count ? job->ranks[rank].sites.at[number] : NULL;
}

void recording_match(job_recording *job);
void recording_free(job_recording *job);

/* Whether a post or probe of `rank` could take this send. */
bool post_fits_send(const tape_row *post, int rank, const transfer *send);

uint64_t recording_world(const job_recording *job);
/* Empty if the communicator is not known. */
lmx_group recording_members(const job_recording *job, uint64_t comm);
/* The same for all who take part in one collective call. */
uint64_t collective_key(const tape_row *row, const char *name, size_t length);
int recording_joined(const job_recording *job, uint64_t key);
/* Whether, in the collective call that this row joins, some rank gets data from only some of the
 * others. */
bool join_is_pairwise(const job_recording *job, const tape_row *join);

#endif
