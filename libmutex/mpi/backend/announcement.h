/* What every message of an algorithm says about its lock's cargo: the latest versions, and who has
 * them. A process enters only after it has heard, directly or not, from the last holder. So it
 * knows whether its copy is stale, and whom to ask. Small parcels come along whole. */
#ifndef LMX_ANNOUNCEMENT_H
#define LMX_ANNOUNCEMENT_H

#include "mpi/backend/instance.h"

enum { LMX_MOST_ANNOUNCED_BYTES = 384 };

typedef struct {
    uint64_t versions[LMX_PARCELS];
    uint32_t bytes[LMX_PARCELS];
    int32_t writer;
    int32_t is_whole;
    char contents[LMX_MOST_ANNOUNCED_BYTES]; /* of one parcel after the other, if it is whole */
} lmx_announcement;

static inline size_t lmx_announcement_size(const lmx_announcement *news)
{
    size_t contents = news->is_whole ? news->bytes[LMX_DATA] + news->bytes[LMX_SLEEPERS] : 0;
    return offsetof(lmx_announcement, contents) + lmx_round_up(contents, sizeof(uint64_t));
}

/* The cargo's bookkeeping opens with the latest that has been heard. */
static inline void lmx_announce_in(const lmx_instance *lock, lmx_packet *packet)
{
    const lmx_announcement *latest =
        lock->cargo ? (const lmx_announcement *)lock->cargo->bookkeeping.at : NULL;
    if (!latest || !(latest->versions[LMX_DATA] | latest->versions[LMX_SLEEPERS]))
        return;
    packet->piggyback = latest;
    packet->piggyback_bytes = lmx_announcement_size(latest);
}

#endif
