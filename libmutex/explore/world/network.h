/* Messages on their way, and MPI's rules for matching them. A match is made when a message arrives,
 * whatever its receiver is doing then. Ranks are those of the world, unless they are a `source`. */
#ifndef LMX_EXPLORE_NETWORK_H
#define LMX_EXPLORE_NETWORK_H

#include "explore/world/world.h"

enum { ANYTHING = -1 };

typedef struct {
    uint64_t context;
    int source, tag; /* in a receive, each may be ANYTHING */
} envelope;

typedef struct message {
    struct message *next;
    envelope envelope;
    int from, to;
    lmx_nanoseconds arrival;
    uint64_t number;
    int users; /* its receiver, and a sender that waits until it is taken */
    bool is_taken;
    size_t bytes;
    _Alignas(16) char data[];
} message;

typedef struct post {
    struct post *next;
    envelope envelope;
    message *match;
    const char *collective; /* if it is a part of one, and must get exactly `bytes` */
    size_t bytes;
    bool is_abandoned;
} post;

/* Keeps the messages from one rank to another in order. Starts as zeros. */
typedef struct {
    lmx_nanoseconds last_arrival;
    bool was_calm;
} channel;

void network_reset(void);

/* From the running thread. */
message *network_new_message(envelope e, int to, size_t bytes);
void network_send(message *m, channel *order, const char *collective);
void network_release(message *m);

post *network_post(envelope e, const char *collective, size_t bytes);
/* Frees a posted receive: now if it has a match or is to be withdrawn, and otherwise when it gets a
 * match. */
void network_end_post(post *p, bool withdraws);
/* The first fitting message that has arrived and has no receive yet; or NULL. */
message *network_probe(envelope e, bool removes);
void network_take(message *m);

/* For the scheduler. */
lmx_nanoseconds network_next_arrival(void);
void network_deliver_next(void);
void network_end_delays(void);

#endif
