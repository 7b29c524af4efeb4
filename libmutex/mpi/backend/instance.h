/* A lock as its back ends see it, and what it shares with the locks that were created with it. */
#ifndef LMX_INSTANCE_H
#define LMX_INSTANCE_H

#include "core/family.h"
#include "core/spec.h"
#include "mpi/backend/parcel.h"
#include "mpi/engine/blocks.h"

/* One way to make a lock: a stack of back ends. ways.c lists them. */
typedef struct {
    const char *name, *summary;
    unsigned chosen_for;                       /* a bit for each lmx_way_wanted */
    const struct lmx_component *components[4]; /* from the top down, and ended by NULL */
    unsigned needs; /* beyond those of its back ends, if the library is to pick it unasked */
    bool is_for_ranges;
} lmx_way;

/* The locks of one creating call. All that is the same for each of them is here, once. */
typedef struct {
    lmx_port_owner ports; /* first, so that each lock finds its set through its port */
    lmx_spec spec;
    const lmx_way *way;
    unsigned unmet_needs;        /* of better ways */
    struct lmx_backend *backend; /* the one on top */
    unsigned offers;             /* what that offers, as in backend.h */
    int count;
    /* Its locks are then one lock on ranges. Each is a lane, which holds or wants one range at a
     * time. */
    bool has_lanes;
    size_t instance_size;           /* from one of its locks to the next */
    int first_index, created_with;  /* a lock's index counts among all of its creating call */
    const char *kind;               /* such as "semaphore" */
    int64_t first_id;               /* ids are unique in the job */
    struct lmx_lock_trace **traces; /* for each lock; NULL if none is traced */
} lmx_set;

enum { LMX_DATA, LMX_SLEEPERS, LMX_PARCELS };

/* What travels with a lock. The back end sees to it that the parcels are the latest whenever a
 * grant is ready. A holder changes them in place. */
typedef struct {
    lmx_parcel *parcels[LMX_PARCELS]; /* each may be NULL */
    lmx_block blocks[LMX_PARCELS];
    lmx_block stored[LMX_PARCELS]; /* in a window, if that is where they are kept */
    lmx_block bookkeeping;         /* of the back end that moves them */
    uint64_t least_version; /* that a change must exceed; a restart after a death raises it */
} lmx_cargo;

typedef struct {
    lmx_port port;    /* first, so that either can be found from the other */
    lmx_cargo *cargo; /* NULL until it carries something */
    int place;        /* in its set */
    int claimed;      /* of the units that the rank has been granted, those that its threads use */
    int64_t sent, received; /* the algorithm's own messages */
} lmx_instance;

/* Which part of a lock a packet is for. */
enum {
    LMX_FOR_ALGORITHM,
    LMX_FOR_COPIES,
    LMX_FOR_TRYING,
    LMX_FOR_RECOVERY,
    LMX_FOR_CONDITIONS, /* these two are the front end's */
    LMX_FOR_ROLL_CALL,
};

static inline lmx_set *lmx_set_of(const lmx_instance *lock)
{
    return (lmx_set *)lock->port.owner;
}

static inline lmx_comm *lmx_comm_of(const lmx_instance *lock)
{
    return lock->port.owner->comm;
}

static inline lmx_family lmx_family_of(const lmx_instance *lock)
{
    return lmx_set_of(lock)->spec.algorithm->family;
}

static inline int lmx_index_of(const lmx_instance *lock)
{
    return lmx_set_of(lock)->has_lanes ? 0 : lmx_set_of(lock)->first_index + lock->place;
}

static inline int64_t lmx_id_of(const lmx_instance *lock)
{
    return lmx_set_of(lock)->first_id + lmx_index_of(lock);
}

static inline uint64_t lmx_next_version(const lmx_cargo *cargo, const lmx_parcel *parcel)
{
    return (parcel->version > cargo->least_version ? parcel->version : cargo->least_version) + 1;
}

/* The rank at which it starts, or LMX_UNSET to leave that to the layout. */
int lmx_first_rank(const lmx_instance *lock);

/* The rank whose window has its state. */
static inline int lmx_home_of(const lmx_instance *lock)
{
    return lmx_first_rank(lock) == LMX_UNSET ? 0 : lmx_first_rank(lock);
}

/* Returned whole, so that lmx_label_of(lock).text can be an argument. */
typedef struct {
    char text[LMX_LONGEST_NAME + 32];
} lmx_label;

/* Such as `bucket[7]`, or "" if it has none. */
lmx_label lmx_name_of(const lmx_instance *lock);
/* For messages, such as `mutex "bucket[7]"` or `pool #2`. */
lmx_label lmx_label_of(const lmx_instance *lock);

/* Gives it a cargo if it has none, and a parcel with room for so many bytes. Returns NULL if there
 * is no memory. Collective unless it is private. */
lmx_parcel *lmx_cargo_add(lmx_instance *lock, int which, lmx_sharing sharing, size_t room,
                          lmx_error *error);
/* The same, and gives the cargo so many bytes of bookkeeping if it has none. */
bool lmx_cargo_add_with_books(lmx_instance *lock, int which, lmx_sharing sharing, size_t room,
                              size_t book_bytes, lmx_error *error);
void lmx_cargo_drop(lmx_instance *lock, int which);
void lmx_cargo_free(lmx_instance *lock);

#endif
