/* A lock's page: its ledger, in memory that the ranks of a node share.
 *
 * page.c is the back end for a lock on one node, which needs nothing else. cohort.c builds on it,
 * for several nodes.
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
    _Atomic uint32_t awake; /* the tickets below this have been seen to be served */
    int32_t last_in;        /* a rank */
    _Atomic uint64_t fence, clock;
    lmx_ledger ledger;
} lmx_page;

/* It comes after the claims. Then come a cohort's contacts, or else a flag for each rank that holds
 * and a bit for each item. */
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
    bool leaves_company; /* at its latest exit, another rank of the node was waiting */
} lmx_visitor;

typedef struct lmx_page_backend {
    lmx_backend backend;
    lmx_rules rules;
    lmx_block pages;
    size_t annex_offset, page_size;
    int rank;
    bool lists_holders;   /* since there may be several */
    uint32_t last_served; /* that a waiter has seen */
    lmx_ids picked;       /* the items of the latest grant */
    /* For a cohort: whether the node may let a rank in now. It is called in each step. */
    bool (*may_serve)(struct lmx_page_backend *self, lmx_instance *lock);
} lmx_page_backend;

static inline lmx_page *lmx_page_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (lmx_page *)(self->pages.at + (size_t)lock->place * self->page_size);
}

static inline lmx_annex *lmx_annex_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (lmx_annex *)((char *)lmx_page_of(self, lock) + self->annex_offset);
}

/* `self` is zeros, and `extra` is how many bytes follow the annex. */
void lmx_page_open(lmx_page_backend *self, lmx_plan *plan, size_t extra);
void lmx_page_free(lmx_backend *self);

/* A step takes the spin lock, and its end lets in whoever may come in. If the lock is traced, the
 * first returns an event of this kind, to fill in. LMX_NO_STEP is for a step that is not shown. */
#define LMX_NO_STEP LMX_EVENT_SAY
lmx_event *lmx_page_begin_step(lmx_page_backend *self, lmx_instance *lock, lmx_event_kind kind);
void lmx_page_end_step(lmx_page_backend *self, lmx_instance *lock);

/* The operations that a cohort has too. */
void lmx_page_look(lmx_backend *self, lmx_instance *lock, lmx_status *status);
void lmx_page_request(lmx_backend *self, lmx_instance *lock, lmx_request request);
void lmx_page_cancel(lmx_backend *self, lmx_instance *lock);
void lmx_page_take(lmx_backend *self, lmx_instance *lock, lmx_grant *grant);
void lmx_page_release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant);
lmx_sight lmx_page_watch(lmx_backend *self, lmx_instance *lock);

#endif
