/* A ledger is the whole state of a lock in one place: what is inside, and who waits. It has no
 * pointers, so it can lie in memory that all ranks reach. Whoever changes it must have it alone.
 *
 * Waiters are let in strictly in turn. Each has a ticket, and is inside once lmx_ledger_served has
 * passed that. So a waiter need watch only one number.
 */
#ifndef LMX_LEDGER_H
#define LMX_LEDGER_H

#include "base/ids.h"
#include "core/family.h"

#include <assert.h>

typedef struct {
    uint32_t ticket;
    int32_t units, group;
    unsigned rank : 30, mode : 2;
} lmx_claim;

/* It starts as zeros, and is followed by room for a claim of each rank that may use it. */
typedef struct {
    int32_t units, group; /* of those that are inside */
    uint32_t tickets;     /* given out so far */
    uint16_t waiting;
    uint8_t mode;
} lmx_ledger;

enum { LMX_MOST_CLAIMS = UINT16_MAX };

typedef struct {
    lmx_family family;
    int capacity;
} lmx_rules;

static inline lmx_claim *lmx_claims(lmx_ledger *ledger)
{
    return (lmx_claim *)(ledger + 1);
}

static inline uint32_t lmx_ledger_served(lmx_ledger *ledger)
{
    return ledger->waiting ? lmx_claims(ledger)->ticket : ledger->tickets;
}

/* Tickets wrap round. */
static inline bool lmx_is_served(uint32_t ticket, uint32_t served)
{
    return (int32_t)(served - ticket) > 0;
}

/* Lets the request in, if it fits beside those that are inside. It does not look at the queue. */
static inline bool lmx_ledger_admit(lmx_ledger *ledger, lmx_rules rules, lmx_request request)
{
    lmx_request inside = {ledger->units, (lmx_mode)ledger->mode, ledger->group};
    if (inside.units &&
        lmx_admit(rules.family, rules.capacity, &inside, 1, request) != LMX_ADMITTED)
        return false;
    ledger->units += request.units;
    ledger->mode = (uint8_t)request.mode;
    ledger->group = request.group;
    return true;
}

static inline void lmx_ledger_leave(lmx_ledger *ledger, int units)
{
    assert(units > 0 && units <= ledger->units);
    ledger->units -= units;
}

/* Returns its ticket. */
uint32_t lmx_ledger_join(lmx_ledger *ledger, int rank, lmx_request request);
/* Returns false if that ticket has been served already. */
bool lmx_ledger_withdraw(lmx_ledger *ledger, uint32_t ticket);
/* Lets the first waiter in if it fits, and returns its rank; or else LMX_NOBODY. */
int lmx_ledger_serve(lmx_ledger *ledger, lmx_rules rules);

/* For a pool, `taken` has a bit for each item. The first picks the lowest that are free, for a
 * request that has been let in. */
void lmx_items_pick(uint8_t *taken, int count, lmx_ids *picked);
void lmx_items_return(uint8_t *taken, lmx_group items);

#endif
