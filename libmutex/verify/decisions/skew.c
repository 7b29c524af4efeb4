/* Physical clocks. A process's value and its decision are how far its clock is ahead of true time.
 */
#include "verify/decisions/ending.h"

#include <limits.h>

typedef struct {
    int64_t lowest, highest;
    int slowest, fastest; /* ranks */
} range;

static void widen(range *r, int value, int rank)
{
    if (value < r->lowest)
        *r = (range){value, r->highest, rank, r->fastest};
    if (value > r->highest)
        *r = (range){r->lowest, value, r->slowest, rank};
}

bool skew_holds(const outcome *o, property which)
{
    range before = {INT_MAX, INT_MIN}, after = before;
    for (int rank = 0; rank < o->size; rank++) {
        widen(&before, o->of[rank].value, rank);
        if (o->of[rank].count && standing_is_correct(&o->of[rank]))
            widen(&after, o->of[rank].decision[0], rank);
    }
    if (after.lowest > after.highest)
        return true;
    if (which == PROPERTY_AGREEMENT) {
        bool holds = after.highest - after.lowest <= o->tolerance;
        TELL(o, "the skew has gone from %lld to %lld, %s the bound of %d that the delays give",
             (long long)(before.highest - before.lowest), (long long)(after.highest - after.lowest),
             holds ? "within" : "beyond", o->tolerance);
        if (!holds)
            TELL(o, "\n%s is ahead of %s by that much", o->names[after.fastest],
                 o->names[after.slowest]);
        return holds;
    }
    bool is_slow =
        after.lowest<before.lowest - o->tolerance, is_fast = after.highest> before.highest +
        o->tolerance;
    if (is_slow || is_fast)
        TELL(o, "%s is now far %s than any clock was",
             o->names[is_slow ? after.slowest : after.fastest], is_slow ? "slower" : "faster");
    else
        TELL(o, "each clock is within that bound of the range that they started in");
    return !is_slow && !is_fast;
}
