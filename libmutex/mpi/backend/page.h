/* A lock's page: its ledger, in memory that the ranks of a node share.
 *
 * page.c is the back end for a lock on one node, which needs nothing else. Two others build on it:
 * cohort.c for several nodes, and far_page.c for a page that lies in a window.
 */
#ifndef LMX_PAGE_H
#define LMX_PAGE_H

#include "core/event.h"
#include "mpi/backend/backend.h"
#include "mpi/backend/ledger.h"

#include <stdatomic.h>

/* With the first claim, this fills one cache line, which is all that most steps touch. The atomic
 * fields are for waiters, which read them without the spin lock. */
typedef struct {
    atomic_bool is_busy; /* the spin lock */
    atomic_bool has_holder;
    _Atomic uint32_t served;
    _Atomic uint32_t awake; /* the ranks with tickets below this are on a core */
    int32_t last_in;        /* a rank */
    _Atomic uint64_t fence, clock;
    lmx_ledger ledger;
} lmx_page;

/* What few steps need. Then come a cohort's contacts, or else a flag for each rank that holds and a
 * bit for each item. */
typedef struct {
    uint64_t steps;   /* that were traced */
    int entries;      /* since the node was let in */
    bool has_started; /* the back ends below a cohort */
} lmx_annex;

/* Each rank's own state for a lock. */
typedef struct {
    uint32_t ticket;
    int32_t held, units, group;
    uint8_t phase, mode;
    uint8_t company; /* counts down from each exit at which another rank of the node was waiting */
    uint8_t looks_left; /* before a waiting reader takes a ticket; 0 if it has one */
} lmx_visitor;

typedef struct lmx_page_backend lmx_page_backend;

/* What a back end that builds on the page adds to each step. Each may be NULL. */
typedef struct {
    void (*begin)(lmx_page_backend *self, lmx_instance *lock);
    void (*end)(lmx_page_backend *self, lmx_instance *lock);
    /* At the end of a step: whether a waiter may be let in. */
    bool (*may_serve)(lmx_page_backend *self, lmx_instance *lock);
    /* If there is a may_serve: whether a try may be let in, while nobody is inside or waits. */
    bool (*may_admit)(lmx_page_backend *self, lmx_instance *lock);
} lmx_page_additions;

/* What a waiter has read as it saw its turn come. */
typedef struct {
    const lmx_page *page; /* NULL once it has gone in */
    uint64_t clock, fence;
} lmx_page_glimpse;

struct lmx_page_backend {
    lmx_backend backend;
    lmx_page_additions adds;
    lmx_rules rules;
    lmx_block pages; /* of all its locks, and then their annexes */
    char *annexes;
    size_t page_size, annex_size;
    int rank;
    int chain;            /* tells this page from those of other nodes, in a trace */
    bool lists_holders;   /* since there may be several */
    bool serves_windows;  /* a step may wait for this rank's MPI, so it must not just spin */
    uint32_t last_served; /* that a waiter has seen */
    int bouts_left;       /* of spinning, until the queue moves again */
    lmx_page_glimpse seen;
    lmx_ids picked; /* the items of the latest grant */
};

static inline lmx_page *lmx_page_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (lmx_page *)(self->pages.at + (size_t)lock->place * self->page_size);
}

static inline lmx_annex *lmx_annex_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (lmx_annex *)(self->annexes + (size_t)lock->place * self->annex_size);
}

/* `self` is zeros. So many ranks may wait at once, and `extra` bytes follow the annex. The second
 * is for a page that serves all ranks, and so any kind of lock. */
void lmx_page_open(lmx_page_backend *self, lmx_plan *plan, lmx_sharing sharing, int claims,
                   size_t extra);
void lmx_page_open_for_all(lmx_page_backend *self, lmx_plan *plan, lmx_sharing sharing);
void lmx_page_free(lmx_backend *self);

/* A step takes the spin lock, and its end lets in whoever may come in. If the lock is traced, the
 * first returns an event of this kind, to fill in. LMX_NO_STEP is for a step that is not shown. */
#define LMX_NO_STEP LMX_EVENT_SAY
lmx_event *lmx_page_begin_step(lmx_page_backend *self, lmx_instance *lock, lmx_event_kind kind);
void lmx_page_end_step(lmx_page_backend *self, lmx_instance *lock);

/* The operations. */
void lmx_page_look(lmx_backend *self, lmx_instance *lock, lmx_status *status);
void lmx_page_request(lmx_backend *self, lmx_instance *lock, lmx_request request);
void lmx_page_cancel(lmx_backend *self, lmx_instance *lock);
void lmx_page_take(lmx_backend *self, lmx_instance *lock, lmx_grant *grant);
void lmx_page_release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant);
void lmx_page_downgrade(lmx_backend *self, lmx_instance *lock);
lmx_sight lmx_page_watch(lmx_backend *self, lmx_instance *lock);
void lmx_page_watch_later(lmx_backend *self, lmx_instance *lock); /* also for the timer */
bool lmx_page_find_holders(lmx_backend *self, lmx_instance *lock, bool *holds);
void lmx_page_declare(lmx_backend *self, lmx_instance *lock);

#endif
