/* A lock's back end: whatever decides when this rank may enter. It knows ranks, and not threads.
 *
 * A message algorithm is one (algorithm_backend.h). Anything else that fills this table will do.
 */
#ifndef LMX_BACKEND_H
#define LMX_BACKEND_H

#include "core/request.h"
#include "mpi/engine/port.h"

/* A piggyback starts with a uint64_t, and of two the one with the larger is the later. */
enum { LMX_LARGEST_PIGGYBACK = 416 };

typedef struct lmx_backend lmx_backend;

typedef struct {
    /* `state` is state_size bytes of zeros, and stays the caller's. */
    void (*start)(lmx_backend *self, void *state);
    /* When idle. Then or later, the phase becomes LMX_INSIDE; or LMX_IDLE, if the request is
     * refused. */
    void (*request)(lmx_backend *self, lmx_request request);
    /* When waiting. A back end that cannot take a request back does nothing. */
    void (*cancel)(lmx_backend *self);
    /* When inside. */
    void (*release)(lmx_backend *self, int units, lmx_group items);
    void (*message)(lmx_backend *self, const lmx_packet *packet);
    void (*timer)(lmx_backend *self);
    void (*free)(lmx_backend *self);
    /* NULL unless a grant can come without a message. `eager` is for a thread that waits for it.
     * With no such thread, a call to `timer` has the port's timer go on looking. */
    void (*poll)(lmx_backend *self, bool eager);
} lmx_backend_table;

struct lmx_backend {
    const lmx_backend_table *table;
    lmx_port *port;
    size_t state_size;
    bool many_holders; /* it takes a request while it is inside, as with LMX_MANY_HOLDERS */
    bool refuses,
        decides;   /* a request that is `trying` may be refused; and is never left waiting */
    bool is_local; /* it sends no message */
    bool is_hub;   /* many ranks need answers from this one */
    /* A few bytes, set by a rider, that go with every message of this back end; NULL for none. */
    const void *piggyback;
    size_t piggyback_bytes;
    const void *overheard; /* such words that have come with a grant and no message, or NULL */

    /* What the front end reads after each call above. */
    lmx_phase phase;
    bool needs_no_look; /* after a release or a poll: the next turn needs no message */
    int held;           /* the units that have been granted and not released */
    lmx_group result;   /* of the grant */
    int64_t sent, received;
};

#endif
