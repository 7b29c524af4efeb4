/* Messages between the ranks of a private communicator.
 *
 * All arrive in one stream, in the order that each sender sent them, since Lamport's and Maekawa's
 * algorithms break if one type overtakes another. No call here waits for another rank, and none
 * relies on MPI's buffering. The caller keeps threads apart.
 *
 * Nothing here aborts. The first MPI call that fails leaves its code where the caller has asked for
 * it, and from then on the channel neither sends nor receives. But if it survives deaths, it only
 * notes them, and drops what goes to the dead or comes from them.
 */
#ifndef LMX_CHANNEL_H
#define LMX_CHANNEL_H

#include "mpi/transport/deaths.h"

#include <stddef.h>
#include <stdint.h>

/* The most ranks for MPI_Ibcast. Each root needs its own communicator, and each slows polling. */
enum { LMX_MOST_COLLECTIVE_RANKS = 64 };
/* The channel's own tags are below this. */
enum { LMX_FIRST_FREE_TAG = 3 };

/* The payload follows it in memory. The channel itself reads only `bytes`; port.h explains the
 * rest. */
typedef struct {
    uint32_t bytes;
    unsigned port : 24, part : 8;
    uint64_t clock, fence;
    uint32_t pauses;
    uint8_t type, flags;
} lmx_envelope;

/* The one flag that is the channel's own. */
enum { LMX_CHANNEL_CLOSING = 1 << 7 };

typedef struct lmx_channel lmx_channel;

/* Takes over `comm`, which nobody else may send on, and which returns its errors. */
lmx_channel *lmx_channel_open(MPI_Comm comm, int *failure, lmx_deaths *deaths);
/* Collective. Every message must have been received, unless the channel has failed. */
void lmx_channel_close(lmx_channel *channel);

/* Room for a message, to fill in and then pass to lmx_channel_send or lmx_channel_broadcast. NULL
 * if the channel has failed, or a large message does not fit in memory. */
lmx_envelope *lmx_channel_compose(lmx_channel *channel, size_t bytes);
void lmx_channel_send(lmx_channel *channel, int to, lmx_envelope *envelope);

/* While it is corked, what is sent stays here. */
void lmx_channel_cork(lmx_channel *channel, bool is_corked);
/* Whether a message has yet to leave this rank. */
bool lmx_channel_is_sending(const lmx_channel *channel);

/* The next message, valid until the next call; NULL if none has arrived. */
const lmx_envelope *lmx_channel_receive(lmx_channel *channel, int *from);

/* For a caller that blocks in MPI after finding nothing: the receive that the next message will
 * complete, or MPI_REQUEST_NULL if that is not the only way for one to come. */
MPI_Request lmx_channel_pending_receive(const lmx_channel *channel);
void lmx_channel_received(lmx_channel *channel, const MPI_Status *status);

/* ---- Broadcasts on MPI_Ibcast, which may overtake other messages ---- */

/* Collective and blocking, but safe beside the other calls. Pass *roots to the next function,
 * unless this returns an error of MPI's. */
int lmx_channel_prepare_broadcasts(const lmx_channel *channel, MPI_Comm **roots);
void lmx_channel_start_broadcasts(lmx_channel *channel, MPI_Comm *roots);
bool lmx_channel_can_broadcast(const lmx_channel *channel, size_t bytes);
void lmx_channel_broadcast(lmx_channel *channel, lmx_envelope *envelope);

#endif
