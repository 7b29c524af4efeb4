/* What happened, as a list of events. docs/events.md describes each field. */
#ifndef LMX_EVENT_H
#define LMX_EVENT_H

#include "base/memory.h"
#include "core/request.h"

typedef enum {
    /* These open a step. */
    LMX_EVENT_INIT,
    LMX_EVENT_REQUEST,
    LMX_EVENT_EXIT,
    LMX_EVENT_RECEIVE,
    LMX_EVENT_TIMER,
    LMX_EVENT_START,
    LMX_EVENT_WORK,
    LMX_EVENT_CANCEL,
    LMX_EVENT_RECOVER,
    LMX_EVENT_DROP,
    LMX_EVENT_DUPLICATE,
    LMX_EVENT_CRASH,
    LMX_EVENT_DEATH, /* its rank hears that `peer` has died */
    LMX_EVENT_CLOCK,
    LMX_EVENT_NOTE,
    LMX_EVENT_WAIT,
    LMX_EVENT_RESUME,
    LMX_EVENT_CALL,
    LMX_EVENT_RETURN,
    LMX_EVENT_SAY,
    LMX_EVENT_PARTITION,
    LMX_EVENT_HEAL,
    /* These follow from the step that is open at their rank. */
    LMX_EVENT_SEND,
    LMX_EVENT_ENTER,
    LMX_EVENT_REFUSE,
    LMX_EVENT_DECIDE,
} lmx_event_kind;

enum { LMX_NO_LOCK = -1, LMX_MOST_KEPT = 32 };

/* The ids of locks come in blocks, and communicators that are in use together have different ones.
 */
enum { LMX_LOCKS_A_BLOCK = 1 << 24 };

typedef struct {
    char text[48];
} lmx_number;

/* What messages, reports and traces call the lock with this id: "#7" is the seventh of block 0, and
 * "#2.7" that of block 2. The page has the same rule, in run.js. */
lmx_number lmx_lock_number(int64_t id);

/* The variables that mean the same in every algorithm, as far as a step has reported them. */
typedef struct {
    unsigned reported; /* a bit for each lmx_role */
    bool has_token_role, holds_token;
    int points_to;
    lmx_group waits_for;
    uint32_t keeps; /* a bit for each message type */
} lmx_roles;

typedef struct {
    int64_t lock;
    lmx_request request;
} lmx_holding;

typedef enum {
    LMX_FOR_LOCK,
    LMX_FOR_SIGNAL,
    LMX_FOR_RANKS,
    /* How the threads of a recorded program stood when it was stopped, the surest waits first. */
    LMX_IN_MPI,
    LMX_FOR_THREAD,
    LMX_POLLING,
    LMX_DOZING,
    LMX_LOOPING,
    LMX_UNDER_WAY, /* in MPI, for something whose other end is there */
    LMX_RESTING,
} lmx_wait_kind;

/* What a thread waits for with no time limit, and what others cannot have until it goes on. */
typedef struct {
    lmx_wait_kind kind;
    bool alone; /* no other thread of its rank has used the library */
    int held_count;
    const lmx_holding *held;
    /* For a wait in MPI: "tag 2" or "MPI_Barrier", and the ranks that could end it; none for any.
     */
    const char *awaited;
    lmx_group from;
} lmx_wait_info;

/* Order that no traced message gives, such as a barrier's or a hand-off's through shared memory:
 * each event that gives a key happened before each event that takes it. */
typedef struct {
    int takes, gives;
    uint64_t keys[]; /* first those taken, and then those given */
} lmx_sync;

/* Where a recorded program has made a call: "main.c:88", or with no debug information "acquire()".
 */
typedef struct {
    const char *place;
    const char *caller; /* of that function; may be NULL */
} lmx_site;

typedef struct {
    lmx_event_kind kind;
    int rank, peer; /* LMX_NOBODY where there is none */
    int thread;     /* numbered within its rank; 0 if that does not matter */
    int units, group;
    uint8_t mode; /* an lmx_mode */
    bool trying, urgent;
    /* An exit that keeps some units; a request, entry, cancel or refusal at a rank that holds some
     * already; or a crash that cut the last step short. */
    bool partial;
    bool hidden;  /* left out of what is shown, though not out of any verdict */
    bool relayed; /* a receive that ends untraced hops, and has the id of the send before them */
    int64_t lock;
    lmx_range range; /* of a request, and of what ends it or its section */
    uint64_t clock;
    uint64_t id; /* of a message; 0 if its send was not traced */
    double time;
    double since; /* from this time on, its thread has only sent and printed; 0 if not known */
    const char *type, *text;
    const char *state, *payload, *value, *vector; /* JSON, for display only */
    /* What verdicts read in place of that JSON. Each may be NULL. */
    union {
        const lmx_roles *roles;   /* of an event for which lmx_is_input holds */
        const lmx_group *numbers; /* a decision, or the result of an entry */
        const lmx_wait_info *wait;
    };
    const lmx_sync *sync;
    const lmx_site *site;   /* may be NULL */
    const lmx_group *items; /* that an exit gives back to a pool */
} lmx_event;

typedef struct {
    LMX_ARRAY(lmx_event) events;
    lmx_arena strings;
} lmx_log;

extern const char *const lmx_event_names[], *const lmx_mode_names[], *const lmx_wait_names[];

/* Whether an algorithm's handler ran for it. */
static inline bool lmx_is_input(const lmx_event *event)
{
    return event->kind <= LMX_EVENT_RECOVER;
}

static inline lmx_request lmx_event_request(const lmx_event *event)
{
    return (lmx_request){event->units,  (lmx_mode)event->mode, event->group,
                         event->trying, event->urgent,         event->range};
}

static inline void lmx_event_set_request(lmx_event *event, lmx_request request)
{
    event->units = request.units;
    event->mode = (uint8_t)request.mode;
    event->group = request.group;
    event->trying = request.trying;
    event->urgent = request.urgent;
    event->range = request.range;
}

/* Whether it answers a request, or takes one back. */
static inline bool lmx_ends_request(const lmx_event *event)
{
    return event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_CANCEL ||
           event->kind == LMX_EVENT_REFUSE;
}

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

/* Keeps a process's roles up to date. They start as zeros, but point to nobody. */
void lmx_follow_roles(const lmx_event *event, lmx_roles *roles);

/* Negative for an exit, and for a crash whose units the survivors get back. */
static inline int lmx_units_taken(const lmx_event *event)
{
    return event->kind == LMX_EVENT_ENTER                                    ? event->units
           : event->kind == LMX_EVENT_EXIT || event->kind == LMX_EVENT_CRASH ? -event->units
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
