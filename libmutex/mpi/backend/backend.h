/* A back end decides when this rank may enter a lock. It knows ranks, and not threads.
 *
 * Back ends are stacked. Each wraps the one below it, and adds one thing: ways.c lists them. A back
 * end serves all the locks of a set, and keeps only a few bytes of state for each.
 *
 * No back end calls upwards. After each operation, whoever is above asks how things stand, with
 * `look`. All but the last two operations need the engine's mutex.
 */
#ifndef LMX_BACKEND_H
#define LMX_BACKEND_H

#include "base/text.h"
#include "core/recovery.h"
#include "mpi/backend/instance.h"

/* What a back end offers, with all those below it. */
enum {
    LMX_CANCELS = 1, /* `cancel` takes a request back */
    LMX_TRIES = 2,   /* a request that is `trying` never waits for a holder */
    LMX_SHARES = 4,  /* it takes a request while it is inside, for another thread */
    LMX_CAN_DOWNGRADE = 8,
    LMX_SURVIVES = 32,
    LMX_NEEDS_WATCHING = 64, /* a grant can come with no message, so a waiter must `watch` */
    LMX_IS_LOCAL = 128,      /* it makes no MPI call */
    LMX_HAS_FAST_PATH = 16,
    LMX_HAS_NO_INBOX = 512, /* no request of another rank ever waits there */
    LMX_IS_HUB = 256,       /* many ranks need answers from this one */
};

/* What it cannot do without. */
enum {
    LMX_NEEDS_ONE_NODE = 1,
    LMX_NEEDS_MUTEX = 2, /* it serves no other kind of lock */
    LMX_NEEDS_SHARED_MEMORY = 4,
    LMX_NEEDS_ANSWERS = 8, /* from ranks that are busy: a helper thread, or progress=manual */
    LMX_NEEDS_FAULT_TOLERANCE = 16,
    LMX_NEEDS_WINDOWS = 32,
    /* A way may ask for these beyond its back ends, since it is the best only then. */
    LMX_NEEDS_HELPER = 64,
    LMX_NEEDS_NEIGHBOURS = 128, /* some node has several ranks */
};

/* How a rank stands with a lock. */
typedef struct {
    lmx_phase phase;    /* LMX_WAITING while a request is open, even if it holds units too */
    int held;           /* the units that have been granted and not released */
    lmx_request asked;  /* the latest request */
    bool is_delayed;    /* a grant has come, but no thread may use it yet */
    bool is_busy;       /* it takes no request, cancel or release now */
    bool lingers;       /* a request that was given up still waits for its turn */
    bool stays_on_node; /* other ranks of this node keep asking, and look at the inbox as they do */
} lmx_status;

/* What one thread holds. It goes up as the thread enters, and down again as it leaves. The guarded
 * data that belongs to it is the lock's cargo. */
typedef struct {
    lmx_request request;
    lmx_group items; /* of a pool, in order */
    uint64_t fence;
    int news_for_next; /* such as LMX_OWNER_DIED, from a holder that leaves its work undone */
    int suspects;      /* the back end's number for the ranks that its news is about; 0 for none */
} lmx_grant;

/* What a waiter finds when it watches. */
typedef enum { LMX_LOOK_NOW, LMX_KEEP_POLLING, LMX_NEEDS_NO_MESSAGE } lmx_sight;

/* The processes of a back end that does not run among all the ranks. */
typedef struct {
    int size, own;
    const int *ranks;   /* by member: where its messages go */
    const int *members; /* by rank */
    bool are_nodes;
    /* Between nodes, for the step under way. A contact is a better rank to write to, plus 1. */
    const int *contacts;
    uint64_t route;
} lmx_team;

typedef struct lmx_backend lmx_backend;

/* What a back end is opened with. One that wraps others may change it for those. */
typedef struct {
    lmx_set *set;
    const lmx_team *team; /* NULL for all the ranks */
    lmx_sharing sharing;  /* of the state */
    lmx_error *error;
    int code; /* of libmutex.h, once anything has failed */
} lmx_plan;

/* A kind of back end. An operation that it leaves NULL goes to the one below. */
typedef struct lmx_component {
    const char *name;
    unsigned needs, offers;
    unsigned hides; /* offers of those below that do not hold for it */
    /* Why it will not do for this spec, or NULL. It may be NULL itself. */
    const char *(*unfit)(const lmx_spec *spec);
    /* Collective, and may block. Sets `state_size`, and any offers that depend on the spec. */
    lmx_backend *(*open)(lmx_plan *plan);
    /* These two are called for every back end of a stack, and do not go on to the one below. */
    void (*close)(lmx_backend *self, lmx_instance *lock);
    void (*free)(lmx_backend *self);

    /* Once every rank can take the lock's messages. */
    void (*start)(lmx_backend *self, lmx_instance *lock);
    /* Goes on with whatever it can, and says how things stand. */
    void (*look)(lmx_backend *self, lmx_instance *lock, lmx_status *status);

    /* While no request is open. It ends in a grant or a cancel, or if it is `trying`, in a refusal.
     */
    void (*request)(lmx_backend *self, lmx_instance *lock, lmx_request request);
    void (*cancel)(lmx_backend *self, lmx_instance *lock);
    /* Fills in the items and the fence of the grant that has come. The items last until the next
     * operation. */
    void (*take)(lmx_backend *self, lmx_instance *lock, lmx_grant *grant);
    /* The holder has done with the cargo. It releases or downgrades once nobody is busy. */
    void (*finish)(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant);
    void (*release)(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant);
    void (*downgrade)(lmx_backend *self, lmx_instance *lock);

    void (*receive)(lmx_backend *self, lmx_instance *lock, const lmx_packet *packet);
    void (*timer)(lmx_backend *self, lmx_instance *lock);
    /* For LMX_NEEDS_WATCHING. A thread that waits calls the first at each turn. The second is for a
     * thread that has asked, and goes on with other work. */
    lmx_sight (*watch)(lmx_backend *self, lmx_instance *lock);
    void (*watch_later)(lmx_backend *self, lmx_instance *lock);
    /* For ranges, while a request is open: whether a request of any rank waits for one of these,
     * which the same thread holds. If that takes messages, only a later call says yes. */
    bool (*is_awaited)(lmx_backend *self, lmx_instance *lock, const lmx_request *held,
                       size_t count);
    /* Below a cohort, `look` only reports. The rank that is next on its node takes the grant so. */
    void (*poll)(lmx_backend *self, lmx_instance *lock);

    /* Both collective. The first adds a parcel to the cargo, and returns whether it has room on
     * this rank. If it has on all, the second gives the data parcel what rank 0 has at `data`. */
    bool (*carry)(lmx_backend *self, lmx_instance *lock, int which, size_t room, lmx_error *error);
    /* It returns false if rank 0 has died, so that another's data was taken. */
    bool (*fill)(lmx_backend *self, lmx_instance *lock, const void *data);

    /* For a stall report. If it delays an entry, the first adds the words between "has waited 5 s
     * for" and the lock's name. The second flags the ranks that hold, if it can see that itself. */
    void (*tell_delay)(lmx_backend *self, lmx_instance *lock, lmx_text *text);
    bool (*find_holders)(lmx_backend *self, lmx_instance *lock, bool *holds);
    /* For a trace, once. */
    void (*declare)(lmx_backend *self, lmx_instance *lock);

    /* For a restart among the survivors of a death. An open request is forgotten. A holder stays
     * one, and the back end is busy until it has seen to that. */
    void (*stand)(lmx_backend *self, lmx_instance *lock, lmx_standing *standing);
    void (*restart)(lmx_backend *self, lmx_instance *lock, const lmx_recovery *survivors,
                    const lmx_restart *agreed);
    /* For LMX_SURVIVES. The second says what a thread that has entered must be told: LMX_OK, or a
     * result such as LMX_OWNER_DIED. It also sets the grant's suspects. The third says whether a
     * rank is one of those, or with no grant, whether it is dead. */
    void (*hear_of_deaths)(lmx_backend *self, lmx_instance *lock);
    int (*tell_news)(lmx_backend *self, lmx_instance *lock, lmx_grant *grant);
    bool (*has_died)(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant, int rank);

    /* For LMX_HAS_FAST_PATH. It has no mutex, and makes no system call unless another rank
     * is halfway through a step. The first is `request` and `take` in one, while the rank has
     * nothing; if it cannot grant at once, it does nothing and returns false. The second is
     * `finish` and `release`, for all that the rank has. */
    bool (*enter_fast)(lmx_backend *self, lmx_instance *lock, lmx_grant *grant);
    void (*leave_fast)(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant);
} lmx_component;

struct lmx_backend {
    const lmx_component *component;
    lmx_backend *below;
    unsigned offers;
    const lmx_team *team;
    lmx_sharing sharing;
    size_t state_size; /* for each lock; it starts as zeros */
    lmx_block states;
    /* For a fast path: what it touches first for each lock, and how far apart those are. */
    const char *hot_states;
    size_t hot_size;
};

static inline void *lmx_state_of(const lmx_backend *self, const lmx_instance *lock)
{
    return self->states.at + (size_t)lock->place * self->state_size;
}

/* The first back end, from this one down, that has the operation; or NULL. */
#define LMX_WITH(operation, backend) lmx_backend_with(backend, offsetof(lmx_component, operation))

static inline lmx_backend *lmx_backend_with(lmx_backend *backend, size_t operation)
{
    for (void (*function)(void) = NULL; backend; backend = backend->below) {
        memcpy(&function, (const char *)backend->component + operation, sizeof function);
        if (function)
            break;
    }
    return backend;
}

/* As in LMX_DO(cancel, self->below, lock). Some back end must have the operation. */
#define LMX_DO(operation, backend, ...)                                                            \
    __extension__({                                                                                \
        lmx_backend *doer = LMX_WITH(operation, backend);                                          \
        doer->component->operation(doer, __VA_ARGS__);                                             \
    })

/* The same, for an operation that none may have. */
#define LMX_TELL(operation, backend, ...)                                                          \
    do {                                                                                           \
        lmx_backend *hearer = LMX_WITH(operation, backend);                                        \
        if (hearer)                                                                                \
            hearer->component->operation(hearer, __VA_ARGS__);                                     \
    } while (0)

static inline lmx_status lmx_look(lmx_backend *backend, lmx_instance *lock)
{
    lmx_status status;
    LMX_DO(look, backend, lock, &status);
    return status;
}

/* ---- Members of a back end's team ---- */

static inline int lmx_own_member(const lmx_backend *self, const lmx_instance *lock)
{
    return self->team ? self->team->own : lmx_comm_of(lock)->rank;
}

static inline int lmx_member_at(const lmx_backend *self, int rank)
{
    return self->team ? self->team->members[rank] : rank;
}

static inline int lmx_rank_of_member(const lmx_backend *self, int member)
{
    const lmx_team *team = self->team;
    return !team                                      ? member
           : team->contacts && team->contacts[member] ? team->contacts[member] - 1
                                                      : team->ranks[member];
}

static inline void lmx_send_to_member(const lmx_backend *self, lmx_instance *lock, int member,
                                      lmx_packet *packet)
{
    packet->route = self->team ? self->team->route : 0;
    lmx_port_send(&lock->port, lmx_rank_of_member(self, member), packet);
}

extern const lmx_component lmx_algorithm_component, lmx_copies_component, lmx_trying_component,
    lmx_recovery_component, lmx_page_component, lmx_cohort_component, lmx_far_cohort_component,
    lmx_far_rank_component, lmx_far_queue_component, lmx_far_page_component, lmx_depot_component,
    lmx_lanes_component, lmx_shards_component, lmx_far_shards_component;

#endif
