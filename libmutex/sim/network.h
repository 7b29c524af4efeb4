/* The simulated messages in flight, in the order sent and for each pair of processes. */
#ifndef LMX_NETWORK_H
#define LMX_NETWORK_H

#include "sim/scenario.h"

typedef struct flight {
    size_t number; /* in the order sent */
    int to;
    uint64_t id;
    int64_t sent_at, sender_time; /* see world.h */
    lmx_message message;
    struct flight *next; /* between the same two processes */
    uint64_t body[];
} flight;

struct loss {
    int type, count;
    struct loss *next;
};

typedef struct {
    flight *oldest, *newest;
    int latency; /* 0 for the scenario's usual one */
    int64_t last_arrival;
    struct loss *losses; /* "lose" lines that still wait for their message */
} channel;

typedef struct {
    const scenario *scenario;
    channel *channels;
    LMX_ARRAY(flight *) flights; /* by number; NULL once gone */
    size_t oldest, in_flight;
    lmx_arena memory;
} network;

void network_open(network *net, const scenario *s);
void network_close(network *net);

int network_latency(const network *net, const flight *f);
channel *network_channel(const network *net, int from, int to);
void network_send(network *net, int to, const lmx_message *message, uint64_t id);
/* Takes it out of the network; the caller frees it. */
void network_remove(network *net, flight *f);

/* Each gives NULL if there is none. `type` may be ANY_TYPE, and `nth` counts from 1. */
flight *network_oldest(network *net);
flight *network_find(const network *net, int from, int to, int type, int nth);

void network_plan_loss(network *net, int from, int to, int type);
/* Whether a planned loss takes this message, which uses that loss up. */
bool network_loses(network *net, const flight *f);

void network_list(network *net, lmx_error *error);

#endif
