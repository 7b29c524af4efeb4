/* What happened, as a list of events. docs/events.md describes each field. */
#ifndef LMX_EVENT_H
#define LMX_EVENT_H

#include "core/memory.h"

#include <libmutex/algorithm.h>

typedef enum {
    /* These open a step. */
    LMX_EVENT_INIT,
    LMX_EVENT_REQUEST,
    LMX_EVENT_EXIT,
    LMX_EVENT_RECEIVE,
    LMX_EVENT_TIMER,
    LMX_EVENT_START,
    LMX_EVENT_WORK,
    LMX_EVENT_RECOVER,
    LMX_EVENT_DROP,
    LMX_EVENT_DUPLICATE,
    LMX_EVENT_CRASH,
    LMX_EVENT_CLOCK,
    LMX_EVENT_NOTE,
    LMX_EVENT_WAIT,
    LMX_EVENT_SAY,
    LMX_EVENT_PARTITION,
    LMX_EVENT_HEAL,
    /* These follow from the step that is open at their rank. */
    LMX_EVENT_SEND,
    LMX_EVENT_ENTER,
    LMX_EVENT_DECIDE,
} lmx_event_kind;

enum { LMX_NO_LOCK = -1 };

typedef struct {
    lmx_event_kind kind;
    int rank, peer; /* LMX_NOBODY where there is none */
    int units;
    bool partial; /* an exit that keeps some units, or a crash that cut the last step short */
    bool relayed; /* a receive that ends unrecorded hops, and has the id of the send before them */
    int64_t lock;
    uint64_t clock;
    uint64_t id; /* of a message; 0 if its send was not recorded */
    double time;
    const char *type, *text;
    const char *state, *payload, *value, *vector; /* JSON */
} lmx_event;

typedef struct {
    LMX_ARRAY(lmx_event) events;
    lmx_arena strings;
} lmx_log;

extern const char *const lmx_event_names[];

static inline bool lmx_opens_step(const lmx_event *event)
{
    return event->kind < LMX_EVENT_SEND;
}

/* Whether it belongs to no process. */
static inline bool lmx_is_global(lmx_event_kind kind)
{
    return kind >= LMX_EVENT_SAY && kind <= LMX_EVENT_HEAL;
}

/* Whether it is about a message that has reached its rank. */
static inline bool lmx_is_arrival(const lmx_event *event)
{
    return event->kind == LMX_EVENT_RECEIVE || event->kind == LMX_EVENT_DROP ||
           event->kind == LMX_EVENT_DUPLICATE;
}

/* Whether it opens something that its process did or underwent, unlike a message's loss. */
static inline bool lmx_is_own_step(const lmx_event *event)
{
    return lmx_opens_step(event) && event->rank != LMX_NOBODY &&
           (!lmx_is_arrival(event) || event->kind == LMX_EVENT_RECEIVE);
}

/* Keeps count of a process's requests and sections, over all its locks. */
void lmx_follow_phase(const lmx_event *event, int *requests, int *sections, bool *crashed);

/* Negative for an exit. */
static inline int lmx_units_taken(const lmx_event *event)
{
    return event->kind == LMX_EVENT_ENTER  ? event->units
           : event->kind == LMX_EVENT_EXIT ? -event->units
                                           : 0;
}

/* "P3" */
const char *lmx_usual_name(lmx_arena *memory, int rank);

/* The event stays valid until the next is added. */
lmx_event *lmx_log_add(lmx_log *log, lmx_event_kind kind, int rank, uint64_t clock, double time);
/* One past the last event of the step that opens at `start`. */
size_t lmx_log_step_end(const lmx_log *log, size_t start);
void lmx_log_clear(lmx_log *log);
void lmx_log_free(lmx_log *log);

#endif
