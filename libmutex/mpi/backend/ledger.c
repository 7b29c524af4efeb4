#include "mpi/backend/ledger.h"

#include <limits.h>

uint32_t lmx_ledger_join(lmx_ledger *ledger, int rank, lmx_request request)
{
    lmx_claims(ledger)[ledger->waiting++] =
        (lmx_claim){ledger->tickets, request.units, request.group, (unsigned)rank & 0x3fffffff,
                    request.mode & 3};
    return ledger->tickets++;
}

static void remove_claim(lmx_ledger *ledger, int place)
{
    lmx_claim *queue = lmx_claims(ledger);
    for (ledger->waiting--; place < ledger->waiting; place++)
        queue[place] = queue[place + 1];
}

bool lmx_ledger_withdraw(lmx_ledger *ledger, uint32_t ticket)
{
    for (int place = 0; place < ledger->waiting; place++) {
        if (lmx_claims(ledger)[place].ticket == ticket) {
            remove_claim(ledger, place);
            return true;
        }
    }
    assert(lmx_is_served(ticket, lmx_ledger_served(ledger)));
    return false;
}

int lmx_ledger_serve(lmx_ledger *ledger, lmx_rules rules)
{
    if (!ledger->waiting)
        return LMX_NOBODY;
    lmx_claim first = *lmx_claims(ledger);
    if (!lmx_ledger_admit(ledger, rules, (lmx_request){first.units, first.mode, first.group}))
        return LMX_NOBODY;
    remove_claim(ledger, 0);
    return (int)first.rank;
}

void lmx_items_pick(uint8_t *taken, int count, lmx_ids *picked)
{
    picked->count = 0;
    for (int item = 0; picked->count < (size_t)count; item++) {
        uint8_t bit = (uint8_t)(1U << item % CHAR_BIT);
        if (!(taken[item / CHAR_BIT] & bit))
            LMX_PUSH(*picked, item);
        taken[item / CHAR_BIT] |= bit;
    }
}

void lmx_items_return(uint8_t *taken, lmx_group items)
{
    for (int i = 0; i < items.count; i++) {
        uint8_t bit = (uint8_t)(1U << items.ranks[i] % CHAR_BIT);
        assert(taken[items.ranks[i] / CHAR_BIT] & bit);
        taken[items.ranks[i] / CHAR_BIT] ^= bit;
    }
}
