/* Messages between the ranks of a private communicator.
 *
 * All arrive in one stream, in the order that each sender sent them, since Lamport's and Maekawa's
 * algorithms break if one type overtakes another. No call here waits for another rank, and none
 * relies on MPI's buffering. The caller keeps threads apart.
 */
#ifndef LMX_CHANNEL_H
#define LMX_CHANNEL_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Polling slows down with a communicator for each root. */
enum { LMX_MOST_COLLECTIVE_RANKS = 64 };
/* The channel's own tags are below this. */
enum { LMX_FIRST_FREE_TAG = 3 };

/* The payload follows it in memory. The channel itself reads only `bytes`. */
typedef struct {
    uint32_t bytes;
    uint32_t lock;
    uint64_t clock;
    int16_t type;
    uint16_t extras; /* which optional parts open the payload */
    uint32_t pauses; /* how often a token has rested since anybody used it */
} lmx_envelope;

/* In `extras`; the low 8 bits are for the channel's users to define. */
enum { LMX_SENT_TO_EVERYONE = 1 << 15 };

typedef struct lmx_channel lmx_channel;

/* Takes over `comm`, which nobody else may send on. */
lmx_channel *lmx_channel_open(MPI_Comm comm);
/* Collective. Every message must have been received. */
void lmx_channel_close(lmx_channel *channel);

/* Room for a message, to fill in and then pass to one of the two calls below. */
lmx_envelope *lmx_channel_compose(lmx_channel *channel, size_t bytes);
void lmx_channel_send(lmx_channel *channel, int to, lmx_envelope *envelope);

/* The next message, valid until the next call; NULL if none has arrived. */
const lmx_envelope *lmx_channel_receive(lmx_channel *channel, int *from);

/* For a caller that blocks in MPI after finding nothing: the receive that the next message will
 * complete, or MPI_REQUEST_NULL if that is not the only way for one to come. */
MPI_Request lmx_channel_doorbell(const lmx_channel *channel);
void lmx_channel_rang(lmx_channel *channel, const MPI_Status *status);

/* ---- Broadcasts on MPI_Ibcast, which may overtake other messages ---- */

/* Collective and blocking, but safe beside the other calls. Pass the result to the next function.
 */
MPI_Comm *lmx_channel_prepare_broadcasts(const lmx_channel *channel);
void lmx_channel_start_broadcasts(lmx_channel *channel, MPI_Comm *roots);
bool lmx_channel_can_broadcast(const lmx_channel *channel, size_t bytes);
void lmx_channel_broadcast(lmx_channel *channel, lmx_envelope *envelope);

#endif
