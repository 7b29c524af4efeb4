/* One process's part in one lock: an algorithm's state, and the step that drives it. */
#ifndef LMX_NODE_H
#define LMX_NODE_H

#include "core/event.h"
#include "core/spec.h"

enum { LMX_LARGEST_BODY = 1 << 20 };

typedef struct lmx_node lmx_node;
typedef struct lmx_recorder lmx_recorder;

/* Carries a message away; `to` may be LMX_EVERYONE_ELSE. See lmx_broadcast_id for its `id` then. */
typedef void lmx_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id);

struct lmx_node {
    lmx_process self; /* first, so that the services can find the node */
    const lmx_algorithm *algorithm;
    void *state;
    size_t state_size;
    int type_count;

    /* The driver sets these. */
    uint64_t *clock; /* shared by all the locks of a process */
    lmx_transmit *transmit;
    void *driver;
    lmx_recorder *recorder; /* may be NULL */

    lmx_timer timer;
    int timer_ticks;
    bool timer_was_set; /* by the last step */

    const struct lmx_input *input; /* of the step under way */
    size_t sends;                  /* in that step */
    uint64_t digest;               /* of their types and receivers */
    LMX_ARRAY(uint64_t) to_self;
};

typedef struct lmx_input {
    lmx_event_kind kind; /* INIT, REQUEST, EXIT, RECEIVE or TIMER */
    int units;
    lmx_message message;
    uint64_t id;
    bool relayed;    /* see lmx_event */
    bool unrecorded; /* the driver wants no events from this step */
} lmx_input;

/* The first step must be LMX_EVENT_INIT. */
void lmx_node_open(lmx_node *node, const lmx_spec *spec, lmx_position position);
void lmx_node_step(lmx_node *node, const lmx_input *input);
void lmx_node_close(lmx_node *node);

/* Each copy of a broadcast has an id of its own. */
static inline uint64_t lmx_broadcast_id(uint64_t id, int from, int to)
{
    return id ? id + (uint64_t)(to < from ? to : to - 1) : 0;
}

/* Told when a handler breaks the rules. It must not return. By default it prints and exits 1. */
extern void (*lmx_on_fault)(const lmx_node *node, const char *what);

#endif
