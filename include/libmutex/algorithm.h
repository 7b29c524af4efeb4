/* Write an algorithm.
 *
 * An algorithm is a descriptor (lmx_algorithm, at the end of this file) with a few handlers. The
 * same handlers run in the simulator and on MPI, so they must be pure:
 *
 *  - All that a process remembers lives in its state: one flat block with no pointers, which
 *    starts as zeros. Keep unused slots zero, so that equal states have equal bytes.
 *  - A handler acts only through the lmx_ functions below: no I/O, allocation, time or globals.
 *
 * One step is one local input or one received message, and one tick of the Lamport clock. A message
 * to oneself is handled later in the same step, and is not counted.
 */
#ifndef LIBMUTEX_ALGORITHM_H
#define LIBMUTEX_ALGORITHM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LMX_ALGORITHM_VERSION 2
#define LMX_PRINTF(string, first) __attribute__((format(printf, string, first)))

enum { LMX_NOBODY = -1, LMX_EVERYONE_ELSE = -2, LMX_MAX_OPTIONS = 4 };

/* ---- What a handler is given ---- */

typedef enum { LMX_IDLE, LMX_WAITING, LMX_INSIDE } lmx_phase;

/* Most requests are plain. A writer is never inside together with anybody. */
typedef enum { LMX_PLAIN, LMX_READ, LMX_WRITE } lmx_mode;

typedef struct {
    int count;
    const int *ranks;
} lmx_group;

/* The keys from `first` to `last`, both included. */
typedef struct {
    uint64_t first, last;
} lmx_range;

/* The process on whose behalf a handler runs. Read it; do not write to it. */
typedef struct lmx_process {
    const struct lmx_services *services;
    bool explaining; /* this step is narrated */
    int rank, size;
    lmx_phase phase; /* WAITING from the request on, INSIDE from lmx_enter until the exit */
    uint64_t clock;  /* the Lamport clock of this step */
    int first;       /* the first holder of the token, or the coordinator */
    lmx_group links; /* its quorum, its neighbours in the tree, or its successor in the ring */
    int linked_from; /* how many processes have this one among their links */
    int options[LMX_MAX_OPTIONS]; /* the values of the descriptor's options */
    int capacity;                 /* 1 for a mutex, the number of units for a semaphore */
    int units;                    /* how many of them it has asked for, or still holds */
    int value;                    /* its proposal, or its vote: 1 for yes, 0 for no */
    int delay;                    /* the most ticks that a message is assumed to take */
    const int *lies;              /* NULL unless it is a traitor; see lmx_tell */
    /* The rest of its request. Two processes of different groups are never inside together. */
    lmx_mode mode;
    int group;
    bool trying;      /* it would rather be refused than wait for a holder; see lmx_refuse */
    int held;         /* the units that it has been granted, and has not given back */
    lmx_group items;  /* in a pool, which those are, from the lowest up */
    int64_t now;      /* only in the family LMX_TIME: the true time, in ticks */
    lmx_group wanted; /* in a pool, the very items that it must get; see LMX_GRANTS_WANTED */
    /* In the family LMX_RANGES. A try that is `urgent` comes from a thread that holds other ranges,
     * and must not wait behind requests that may be waiting for those. Only the processes below
     * `homes` are always there: each further one stands for one more range that a rank holds or
     * wants. */
    lmx_range range;
    bool urgent;
    int homes;
} lmx_process;

typedef struct {
    int from;
    int type;       /* an index into the descriptor's `messages` */
    uint64_t clock; /* the sender's clock in the step that sent it */
    size_t bytes;
    const void *body; /* aligned for any integer; valid until the handler returns */
} lmx_message;

typedef enum { LMX_TIMER_OFF, LMX_TIMER_IDLE, LMX_TIMER_TIMEOUT } lmx_timer;
typedef enum { LMX_AS_NUMBER, LMX_AS_FLAG, LMX_AS_TEXT, LMX_AS_LIST } lmx_form;
typedef enum { LMX_HOLDS_TOKEN, LMX_POINTS_TO, LMX_WAITS_FOR, LMX_KEEPS } lmx_role;

/* Calls go through this table so that an algorithm links against nothing. */
typedef struct lmx_services {
    void (*send)(lmx_process *self, int to, int type, const void *body, size_t bytes);
    void (*enter)(lmx_process *self);
    void (*set_timer)(lmx_process *self, lmx_timer kind, int ticks);
    void (*explain)(lmx_process *self, const char *format, ...) LMX_PRINTF(2, 3);
    const char *(*name)(lmx_process *self, int rank);
    void (*show)(lmx_process *self, const char *name, lmx_form form, int64_t number,
                 const char *text);
    void (*show_item)(lmx_process *self, const char *format, ...) LMX_PRINTF(2, 3);
    void (*show_role)(lmx_process *self, lmx_role role, int value);
    void (*decide)(lmx_process *self, const int *values, bool is_vector);
    void (*enter_with)(lmx_process *self, const int *values, int count);
    void (*refuse)(lmx_process *self);
} lmx_services;

/* ---- What a handler can do ---- */

/* Sends a copy of `body`, at most 1 MiB. `to` is a rank or LMX_EVERYONE_ELSE. */
static inline void lmx_send_body(lmx_process *self, int to, int type, const void *body,
                                 size_t bytes)
{
    self->services->send(self, to, type, body, bytes);
}

static inline void lmx_send(lmx_process *self, int to, int type)
{
    lmx_send_body(self, to, type, NULL, 0);
}

static inline void lmx_broadcast(lmx_process *self, int type)
{
    lmx_send(self, LMX_EVERYONE_ELSE, type);
}

/* Lets the waiting process into its critical section. In termination detection, makes it active. */
static inline void lmx_enter(lmx_process *self)
{
    self->services->enter(self);
}

/* The same, with a result for the process that asked, such as which items it has been given. */
static inline void lmx_enter_with(lmx_process *self, const int *values, int count)
{
    self->services->enter_with(self, values, count);
}

/* Turns down the request of a process that is `trying`, which is then idle again. */
static inline void lmx_refuse(lmx_process *self)
{
    self->services->refuse(self);
}

/* The result: a leader's rank, an agreed value, LMX_DO_COMMIT or LMX_DO_ABORT, LMX_TERMINATED or
 * LMX_DEADLOCKED. Only in an election may a process change its decision. Decide and log before
 * sending: a crash can cut a step short at any send. */
enum { LMX_DO_ABORT = 0, LMX_DO_COMMIT = 1, LMX_TERMINATED = 0, LMX_DEADLOCKED = 0 };

static inline void lmx_decide(lmx_process *self, int value)
{
    self->services->decide(self, &value, false);
}

/* A value for each rank. */
static inline void lmx_decide_vector(lmx_process *self, const int *values)
{
    self->services->decide(self, values, true);
}

/* What to put in a message to `to` in place of `value`: the same, unless this is a traitor. */
static inline int lmx_tell(const lmx_process *self, int to, int value)
{
    return self->lies && self->lies[to] >= 0 ? self->lies[to] : value;
}

/* A process has one timer, and setting it replaces the last. A pause is for work that nobody may
 * need, such as moving an idle token on: the simulator or the library chooses its length, and a
 * run may end while a pause is pending. */
static inline void lmx_pause(lmx_process *self)
{
    self->services->set_timer(self, LMX_TIMER_IDLE, 1);
}

static inline void lmx_set_timer(lmx_process *self, int ticks)
{
    self->services->set_timer(self, LMX_TIMER_TIMEOUT, ticks);
}

static inline void lmx_cancel_timer(lmx_process *self)
{
    self->services->set_timer(self, LMX_TIMER_OFF, 0);
}

/* Gives the reason for a decision, like printf, as "reason, so action". The arguments are not
 * evaluated unless the step is narrated. */
#define lmx_explain(self, ...)                                                                     \
    ((self)->explaining ? (self)->services->explain((self), __VA_ARGS__) : (void)0)

/* A process's name, for explanations and variables. */
static inline const char *lmx_name(lmx_process *self, int rank)
{
    return self->services->name(self, rank);
}

/* ---- Requests in (timestamp, rank) order ---- */

typedef struct {
    uint64_t time;
    int32_t rank;
    int32_t extra; /* for the algorithm's own use; no part of the order */
} lmx_stamp;

/* For printing a stamp: lmx_explain(self, "it is behind " LMX_STAMP, LMX_STAMP_OF(self, other)) */
#define LMX_STAMP "(%llu,%s)"
#define LMX_STAMP_OF(self, stamp) (unsigned long long)(stamp).time, lmx_name(self, (stamp).rank)

static inline lmx_stamp lmx_stamp_now(const lmx_process *self)
{
    lmx_stamp stamp = {self->clock, self->rank, 0};
    return stamp;
}

static inline lmx_stamp lmx_stamp_of(const lmx_message *message)
{
    lmx_stamp stamp = {message->clock, message->from, 0};
    return stamp;
}

static inline bool lmx_precedes(lmx_stamp a, lmx_stamp b)
{
    return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

/* ---- Ranges of keys ---- */

static inline bool lmx_overlap(lmx_range a, lmx_range b)
{
    return a.first <= b.last && b.first <= a.last;
}

/* Keys are dealt over the homes in stripes of this many. */
enum { LMX_STRIPE = 4096 };

/* The sum of its digits in base `homes`, so that keys with a round stride are spread too. */
static inline int lmx_home_of_stripe(uint64_t stripe, int homes)
{
    uint64_t sum = 0;
    for (; homes > 1 && stripe; stripe /= (uint64_t)homes)
        sum += stripe % (uint64_t)homes;
    return (int)(sum % (uint64_t)homes);
}

/* The lowest home above `after` that has keys of the range, or LMX_NOBODY. Start with LMX_NOBODY.
 */
static inline int lmx_next_home(lmx_range range, int homes, int after)
{
    uint64_t first = range.first / LMX_STRIPE, last = range.last / LMX_STRIPE;
    int next = last - first >= 2 * (uint64_t)homes ? after + 1 : homes;
    for (uint64_t stripe = first; next > after + 1 && stripe <= last; stripe++) {
        int home = lmx_home_of_stripe(stripe, homes);
        next = home > after && home < next ? home : next;
    }
    return next < homes ? next : LMX_NOBODY;
}

/* ---- Queues: an array in the state, and its length ----
 * Each holds a rank at most once, so a slot for each rank that may join is always enough. */

/* Returns the position of `rank`, or -1. */
static inline int lmx_find(const int *ranks, int length, int rank)
{
    for (int i = 0; i < length; i++)
        if (ranks[i] == rank)
            return i;
    return -1;
}

static inline void lmx_enqueue(int *queue, int *length, int rank)
{
    if (lmx_find(queue, *length, rank) < 0)
        queue[(*length)++] = rank;
}

static inline int lmx_dequeue(int *queue, int *length)
{
    int head = queue[0];
    *length -= 1;
    memmove(queue, queue + 1, (size_t)*length * sizeof *queue);
    queue[*length] = 0;
    return head;
}

/* Returns the position of the request of `rank`, or -1. */
static inline int lmx_find_stamp(const lmx_stamp *queue, int length, int rank)
{
    for (int i = 0; i < length; i++)
        if (queue[i].rank == rank)
            return i;
    return -1;
}

static inline void lmx_remove_stamp(lmx_stamp *queue, int *length, int rank)
{
    int at = lmx_find_stamp(queue, *length, rank);
    if (at < 0)
        return;
    *length -= 1;
    memmove(queue + at, queue + at + 1, (size_t)(*length - at) * sizeof *queue);
    memset(queue + *length, 0, sizeof *queue);
}

/* Keeps the queue in order, and returns the new request's position. */
static inline int lmx_insert_stamp(lmx_stamp *queue, int *length, lmx_stamp stamp)
{
    lmx_remove_stamp(queue, length, stamp.rank);
    int at = (*length)++;
    for (; at > 0 && lmx_precedes(stamp, queue[at - 1]); at--)
        queue[at] = queue[at - 1];
    queue[at] = stamp;
    return at;
}

/* ---- Showing variables, from `describe` and `describe_message` only ----
 * A name that starts with "token." belongs to the token, wherever that is. */

static inline void lmx_show_number(lmx_process *self, const char *name, int64_t number)
{
    self->services->show(self, name, LMX_AS_NUMBER, number, NULL);
}

static inline void lmx_show_flag(lmx_process *self, const char *name, bool flag)
{
    self->services->show(self, name, LMX_AS_FLAG, flag, NULL);
}

static inline void lmx_show_text(lmx_process *self, const char *name, const char *text)
{
    self->services->show(self, name, LMX_AS_TEXT, 0, text);
}

static inline void lmx_show_rank(lmx_process *self, const char *name, int rank)
{
    lmx_show_text(self, name, lmx_name(self, rank));
}

/* Opens a list; each lmx_show_item(self, format, ...) then adds to it. */
static inline void lmx_show_list(lmx_process *self, const char *name)
{
    self->services->show(self, name, LMX_AS_LIST, 0, NULL);
}

#define lmx_show_item(self, ...) (self)->services->show_item((self), __VA_ARGS__)

static inline void lmx_show_ranks(lmx_process *self, const char *name, const int *ranks, int length)
{
    lmx_show_list(self, name);
    for (int i = 0; i < length; i++)
        lmx_show_item(self, "%s", lmx_name(self, ranks[i]));
}

/* `member` has a flag for each rank. */
static inline void lmx_show_set(lmx_process *self, const char *name, const bool *member)
{
    lmx_show_list(self, name);
    for (int rank = 0; rank < self->size; rank++)
        if (member[rank])
            lmx_show_item(self, "%s", lmx_name(self, rank));
}

static inline void lmx_show_stamps(lmx_process *self, const char *name, const lmx_stamp *queue,
                                   int length)
{
    lmx_show_list(self, name);
    for (int i = 0; i < length; i++)
        lmx_show_item(self, LMX_STAMP, LMX_STAMP_OF(self, queue[i]));
}

/* What drawings and deadlock reports need: LMX_HOLDS_TOKEN (0 or 1), LMX_POINTS_TO (a rank or
 * LMX_NOBODY), LMX_WAITS_FOR (once for each rank), and, where there are several tokens, LMX_KEEPS
 * (the message type of each that is here). */
static inline void lmx_show_role(lmx_process *self, lmx_role role, int value)
{
    self->services->show_role(self, role, value);
}

/* ---- The descriptor ---- */

typedef enum {
    LMX_MUTEX,
    LMX_SEMAPHORE,
    LMX_ELECTION,
    LMX_TERMINATION,
    LMX_AGREEMENT,
    LMX_COMMIT,
    LMX_CLOCKS, /* plain messages, with nothing to verify */
    LMX_RWLOCK, /* each request has the mode LMX_READ or LMX_WRITE */
    LMX_ROOM,   /* each has a group; `capacity` is the number of seats, or 0 for no limit */
    LMX_POOL,   /* each is granted with lmx_enter_with, and so many items from 0 to capacity - 1 */
    /* Inputs as in termination detection, but `work` asks another for something. `describe` must
     * show every LMX_WAITS_FOR. A process decides if it is on a cycle of those. */
    LMX_DEADLOCK,
    /* A process's clock reads `now` + `value`. It decides what `value` should be. */
    LMX_TIME,
    LMX_RANGES, /* each request has a mode and a range; only those that overlap can conflict */
} lmx_family;
typedef enum { LMX_NO_LINKS, LMX_QUORUMS, LMX_TREE, LMX_RING } lmx_shape;

enum {
    LMX_NEEDS_FIFO = 1,     /* messages between two processes must not overtake each other */
    LMX_READS_CLOCK = 2,    /* handlers read any clock; without a clock trait, they see only 0 */
    LMX_PROMISES_ORDER = 4, /* entries follow (timestamp, rank) order */
    LMX_BROADCASTS = 8,     /* with no need of FIFO, this allows broadcast=collective */
    LMX_SINGLE_UNITS = 16,  /* a semaphore whose requests are for one unit each */
    /* Handlers read only a request's timestamp: self->clock in `request`, and the clock of the
     * `stamped` messages sent there. Checks are far smaller than with LMX_READS_CLOCK. */
    LMX_STAMPS_REQUESTS = 32,
    LMX_ALL_START = 64,    /* every process starts once: with the others, or at its first message */
    LMX_ONE_STARTER = 128, /* it is correct only if one process starts */
    LMX_LOCK_STEP = 256,   /* timers of one length mark the rounds, and `receive` sends nothing */
    LMX_MAY_LIE = 512,     /* it sends values through lmx_tell, so there can be traitors */
    LMX_OBEYS_FIRST = 1024, /* the value to agree on is that of `first`, and not just anybody's */
    LMX_MAY_REFUSE = 2048,  /* it answers a request that is `trying` with lmx_enter or lmx_refuse */
    /* A process may ask again while it is inside, for another of its threads, in the same mode and
     * group. It is then WAITING, with `held` above 0, and may exit while it waits. */
    LMX_MANY_HOLDERS = 4096,
    /* With LMX_STAMPS_REQUESTS: handlers keep timestamps whole, and use them only in lmx_precedes
     * and the queues above. `lmx check` then tries each order of the requests just once, but only
     * for the built-in algorithms, whose source is tested for this. Any other gets real timestamps.
     */
    LMX_COMPARES_STAMPS = 8192,
    /* A writer that is inside can become a reader. That calls `exit` with 0 units, and with the
     * mode already LMX_READ. */
    LMX_DOWNGRADES = 16384,
    /* A pool that grants the items in `wanted`, if a request names any. Those are free. A pool with
     * survive=yes needs this, to give holders their items back when it starts again. */
    LMX_GRANTS_WANTED = 32768,
};

typedef struct {
    const char *name;    /* in capitals, such as "REQUEST" */
    const char *meaning; /* a few words for the legend */
    const char *theory;  /* how many are sent for each entry, such as "N-1"; may be NULL */
    bool stamped;        /* see LMX_STAMPS_REQUESTS */
    bool sets_up;        /* it is sent only to set things up, and is no cost of an entry */
} lmx_message_type;

typedef struct {
    const char *name;
    const char *const *choices; /* ended by NULL; the first is the default */
    bool flawed;                /* the other choices are for teaching: the lock API refuses them */
    /* Without `choices`, the option is a number up to this, and reads -1 if the spec omits it. */
    int most;
} lmx_option;

/* Bounds on the number of messages. For a lock, on the average for each entry. For any other
 * family, on the total of a run with no fault. */
typedef struct {
    double least, most;
} lmx_cost;

typedef struct lmx_algorithm {
    int version; /* LMX_ALGORITHM_VERSION */
    const char *name;
    const char *summary; /* the idea, in a sentence or two */
    lmx_family family;
    lmx_shape shape;                  /* what lmx_process.links holds */
    unsigned traits;                  /* LMX_NEEDS_FIFO and the like */
    const lmx_message_type *messages; /* ended by an entry with no name */
    lmx_option options[LMX_MAX_OPTIONS];
    const char *points_to; /* completes "P1 ... P2" for LMX_POINTS_TO, such as "has voted for" */
    const char *theory;    /* its messages, as a formula */
    const char *assumes;   /* about timing and faults, in a sentence; may be NULL */
    size_t log_bytes;      /* so many at the start of the state survive a crash */

    size_t (*state_size)(const lmx_process *self);
    void (*receive)(lmx_process *self, void *state, const lmx_message *message);
    /* The inputs. A lock has the first two, and every other family but LMX_CLOCKS has `start`. In
     * termination detection, `exit` turns a process passive, and `work` sends work to another. */
    void (*request)(lmx_process *self, void *state);
    void (*exit)(lmx_process *self, void *state, int units);
    void (*start)(lmx_process *self, void *state);
    void (*work)(lmx_process *self, void *state, int to);
    /* The rest may be NULL. */
    void (*recover)(lmx_process *self, void *state); /* after a crash; only the log is kept */
    const char *(*unfit)(
        const lmx_process *self); /* why this size or option will not do, or NULL */
    void (*init)(lmx_process *self, void *state);
    void (*timer)(lmx_process *self, void *state);
    void (*describe)(lmx_process *self, void *state);
    void (*describe_message)(lmx_process *self, const lmx_message *message);
    lmx_cost (*cost)(const lmx_process *self); /* `theory` in figures */
    /* A waiting process gives up, and is idle again; self->units is still what it asked for.
     * Without this handler, a request that has timed out waits for its turn and leaves at once. */
    void (*cancel)(lmx_process *self, void *state);
    /* What must always be true of all the processes together; both arrays are by rank. Returns
     * NULL, or a sentence that says what is wrong. The simulator and `lmx check` call it after each
     * step. */
    const char *(*invariant)(const lmx_process *const *processes, const void *const *states);
    /* From an exit to the next entry, in the time T of a message, as in "2T". */
    const char *delay_theory;
    const char *const *aliases; /* other names that a spec may use, ended by NULL */
} lmx_algorithm;

/* Makes a descriptor the one that `lmx --load` finds in this file. A plug-in works only with the
 * LMX_ALGORITHM_VERSION that it was compiled for; after that changes, compile it again. */
#define LMX_PLUGIN(descriptor)                                                                     \
    extern const lmx_algorithm *const lmx_plugin;                                                  \
    __attribute__((weak, visibility("default"))) const lmx_algorithm *const lmx_plugin =           \
        &(descriptor)

/* Lets the specs of libmutex.h name this algorithm. Every rank calls it before creating such a
 * lock. The descriptor must stay valid, and have a new name. Errors are as in libmutex.h. */
__attribute__((visibility("default"))) int lmx_register(const lmx_algorithm *algorithm);

/* The built-in and registered algorithms, from the default mutex at 0; NULL past the last. */
__attribute__((visibility("default"))) const lmx_algorithm *lmx_algorithm_at(int index);

#ifdef __cplusplus
}
#endif
#endif
