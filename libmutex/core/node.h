/* One process's part in one lock: an algorithm's state, and the step that drives it. */
#ifndef LMX_NODE_H
#define LMX_NODE_H

#include "base/ids.h"
#include "core/event.h"
#include "core/family.h"
#include "core/spec.h"

enum { LMX_LARGEST_BODY = 1 << 20 };

typedef struct lmx_node lmx_node;
typedef struct lmx_narrator lmx_narrator;

/* Carries a message away; `to` may be LMX_EVERYONE_ELSE. See lmx_broadcast_id for its `id` then. */
typedef void lmx_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id);

/* A crash that waits for a send. Once it has blown, the driver calls lmx_node_crash. */
typedef struct {
    bool lit, blown;
    bool cut; /* a send was refused, and the rest of that step has no effect outside */
    int sends_left;
    int type; /* that counts, or -1 for any */
} lmx_fuse;

struct lmx_node {
    lmx_process self; /* first, so that the services can find the node */
    const lmx_algorithm *algorithm;
    size_t state_size;
    int type_count;

    /* The driver sets these. */
    void *state; /* state_size bytes of zeros, wherever the driver likes, such as a shared page */
    uint64_t *clock; /* shared by all the locks of a process */
    lmx_transmit *transmit;
    void *driver;
    lmx_narrator *narrator;                                          /* may be NULL */
    void (*on_decide)(lmx_node *node, const int *values, int count); /* may be NULL */
    lmx_fuse fuse;
    bool ticks_to_answer; /* a receive that sends ticks the clock once more, at its first send */

    lmx_timer timer;
    int timer_ticks;
    bool timer_was_set; /* by the last step */
    bool started;
    int granted;    /* the units that the last step entered with */
    lmx_ids result; /* of its latest entry; in order, if they are items */
    lmx_ids items;  /* that it holds of a pool; lmx_process.items shows them */
    uint64_t
        false_clocks[2]; /* what a step and its message show a handler that declares no clock */

    const struct lmx_input *input; /* of the step under way */
    bool has_answered, is_receiving;
    size_t sends;    /* in that step */
    uint64_t digest; /* of their types and receivers */
    LMX_ARRAY(uint64_t) to_self;
};

typedef struct lmx_input {
    lmx_event_kind kind; /* from INIT to RECOVER */
    lmx_request request; /* of EXIT, only the units */
    /* In a pool, in order. Of EXIT: those that go, or if none are named, its lowest. Of REQUEST:
     * see lmx_process.wanted. */
    lmx_group items;
    int peer; /* of WORK */
    lmx_message message;
    uint64_t id;
    bool downgrades; /* set by lmx_node_downgrade */
} lmx_input;

/* Then the driver sets its fields. The first step must be LMX_EVENT_INIT. */
void lmx_node_open(lmx_node *node, const lmx_spec *spec, lmx_position position);
void lmx_node_step(lmx_node *node, const lmx_input *input);
/* Two steps of a writer that is inside: it leaves, and at once is inside as a reader. Only for an
 * algorithm with LMX_DOWNGRADES. */
void lmx_node_downgrade(lmx_node *node);
/* For a driver that puts a saved state back. */
void lmx_node_set_items(lmx_node *node, lmx_group items);
/* Stops its timer, and wipes all of its state but the log. */
void lmx_node_crash(lmx_node *node);
void lmx_node_close(lmx_node *node);

/* Whether it has yet to start, in an algorithm where all do. */
static inline bool lmx_node_owes_start(const lmx_node *node)
{
    return node->algorithm->traits & LMX_ALL_START && !node->started;
}

/* Where there are active processes, only those send work. */
static inline bool lmx_node_can_work(const lmx_node *node)
{
    return node->algorithm->work && (!node->algorithm->exit || node->self.phase == LMX_INSIDE);
}

/* Before the step of an exit. */
static inline lmx_group lmx_items_given(const lmx_node *node, const lmx_input *exit)
{
    return exit->items.count || !node->items.count
               ? exit->items
               : (lmx_group){exit->request.units, node->items.at};
}

/* Whether it may make this request although it is inside. */
static inline bool lmx_node_can_add(const lmx_node *node, lmx_request request)
{
    return node->self.phase == LMX_INSIDE && node->algorithm->traits & LMX_MANY_HOLDERS &&
           !lmx_conflict(node->algorithm->family, lmx_request_of(&node->self), request);
}

/* Each copy of a broadcast has an id of its own. */
static inline uint64_t lmx_broadcast_id(uint64_t id, int from, int to)
{
    return id ? id + (uint64_t)(to < from ? to : to - 1) : 0;
}

/* Told when a handler breaks the rules. It must not return. By default it prints and exits 1. */
extern void (*lmx_on_fault)(const lmx_node *node, const char *what);

#endif
