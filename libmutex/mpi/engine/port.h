/* Ports: where a lock, or a process of `lmx run`, sends and receives.
 *
 * All the ports on one communicator share a private duplicate of it, and one stream of messages.
 * The ranks open and close their ports in the same order, so a port has the same number on each.
 */
#ifndef LMX_PORT_H
#define LMX_PORT_H

#include "base/heap.h"
#include "layout/places.h"
#include "mpi/transport/channel.h"
#include "mpi/transport/clock.h"
#include "mpi/transport/nodes.h"

enum {
    LMX_ABOUT_RESTING = 1, /* it says that an idle token rests, or wakes it */
    LMX_MARKED_LOST = 2,   /* a scenario has the receiver treat it as lost */
    LMX_BY_COLLECTIVE = 4, /* to everyone on MPI_Ibcast, if it is small enough */
};

typedef struct {
    lmx_message message;
    int part; /* which part of the port's owner it is for */
    unsigned flags;
    uint64_t id;            /* for the trace, or 0 */
    uint32_t pauses;        /* how often an idle token has paused since anybody used it */
    uint64_t route;         /* between nodes: whom to answer; or 0 */
    const void *piggyback;  /* a few words about guarded data that go along, or NULL */
    size_t piggyback_bytes; /* a multiple of 8 */
    /* When sending: if this is set, it writes the body in place, which saves a copy of large data.
     */
    void (*write_body)(void *to, const void *body);
} lmx_packet;

/* A value of `pauses` that marks background traffic: the receiver need not poll faster for it. */
#define LMX_BACKGROUND UINT32_MAX

typedef struct lmx_port lmx_port;
typedef struct lmx_comm lmx_comm;

/* What many ports can share. */
typedef struct {
    lmx_comm *comm;
    void (*receive)(lmx_port *port, const lmx_packet *packet); /* valid until the call returns */
    void (*on_timer)(lmx_port *port);
    void (*on_death)(lmx_port *port); /* the communicator's `deaths` have grown; may be NULL */
} lmx_port_owner;

struct lmx_port {
    lmx_port_owner *owner;
    unsigned number : 24;
    bool stopped : 1; /* what arrives is only counted */
    uint32_t
        unreceived; /* sent from here minus received here; only its sum over all ranks counts */
    uint64_t fence; /* the highest that is known here; every message spreads it */
    lmx_nanoseconds timer_due;
};

/* The layouts that follow the hardware: each kind of tree, and then these. */
enum { LMX_PLACED_RING = LMX_STAR + 1, LMX_PLACED_GRID, LMX_PLACED_KINDS };

/* Where a block of memory is: see blocks.h. */
typedef enum { LMX_PRIVATE, LMX_SHARED, LMX_IN_WINDOW } lmx_sharing;

/* What is left of a block of ids for locks. */
typedef struct {
    int64_t next, left;
} lmx_lock_ids;

/* The library's side of one of the program's communicators. The locks that survive deaths have a
 * second one to themselves. */
struct lmx_comm {
    lmx_comm *next;
    lmx_channel *channel;
    int failure; /* the first error of MPI's, after which nothing more is sent */
    int rank, size;
    lmx_deaths deaths;
    int deaths_told;                  /* to the ports */
    struct lmx_mailbox *mailbox;      /* for collective calls, if it survives deaths */
    struct lmx_loose_end *loose_ends; /* see lmx_maximum_unawaited */
    MPI_Comm duplicate;
    MPI_Comm original;           /* MPI_COMM_NULL once the program has freed it */
    MPI_Errhandler last_handler; /* what that had then */
    bool closing;

    LMX_ARRAY(lmx_port *) ports; /* by number; NULL where one was closed */
    LMX_ARRAY(uint32_t) vacancies;
    lmx_heap timers; /* of port numbers; an entry is stale unless it matches timer_due */

    lmx_position placed[LMX_PLACED_KINDS];           /* by hardware; zeros until a lock needs one */
    lmx_nodes nodes;                                 /* likewise */
    struct lmx_segment *segments[LMX_IN_WINDOW + 1]; /* that blocks.c cuts from next */

    lmx_lock_ids ids;  /* the same on every rank */
    bool has_lent_ids; /* they are this rank's, and it gets the rest back */
};

void lmx_port_open(lmx_port *port, lmx_port_owner *owner);
void lmx_port_close(lmx_port *port);

/* `to` is a rank, or LMX_EVERYONE_ELSE. */
void lmx_port_send(lmx_port *port, int to, const lmx_packet *packet);
/* A port has at most one timer; LMX_NEVER cancels it. */
void lmx_port_set_timer(lmx_port *port, lmx_nanoseconds due);

typedef enum { LMX_NOTHING, LMX_BACKGROUND_WORK, LMX_WORK } lmx_activity;

/* Hands at most one timer and one message to their ports. */
lmx_activity lmx_comm_poll(lmx_comm *comm);

static inline bool lmx_comm_survives(const lmx_comm *comm)
{
    return comm->deaths.is_dead;
}

void lmx_comm_free_ports(lmx_comm *comm);

#endif
