/* Deadlock detection, judged by the waits that are left. A cycle of them never ends by itself. */
#include "verify/decisions/ending.h"

enum { UNREACHED = -2 };

/* Fills in from whom each rank is first reached. Returns whether `start` is reached again. */
static bool follow_waits(const outcome *o, int start, int *from)
{
    int queue[o->size + 1], count = 0;
    for (int rank = 0; rank < o->size; rank++)
        from[rank] = UNREACHED;
    queue[count++] = start;
    for (int next = 0; next < count; next++) {
        const standing *own = &o->of[queue[next]];
        for (int i = 0; !own->crashed && i < own->waits_for.count; i++) {
            int other = own->waits_for.ranks[i];
            if (from[other] == UNREACHED) {
                from[other] = queue[next];
                queue[count++] = other;
            }
        }
    }
    return from[start] != UNREACHED;
}

static void tell_way(const outcome *o, const int *from, int start, int rank)
{
    if (from[rank] != start)
        tell_way(o, from, start, from[rank]);
    TELL(o, " → %s", o->names[rank]);
}

static bool has_no_phantom(const outcome *o, int *from)
{
    for (int rank = 0; rank < o->size; rank++) {
        if (o->of[rank].count && !o->of[rank].crashed && !follow_waits(o, rank, from)) {
            TELL(o, "%s announced a deadlock, but it is on no cycle: that is a phantom",
                 o->names[rank]);
            return false;
        }
    }
    TELL(o, "each that announced a deadlock is on a cycle");
    return true;
}

/* Cycles that share a process are one deadlock. */
static bool is_announced(const outcome *o, int rank, const int *from)
{
    int back[o->size];
    for (int other = 0; other < o->size; other++)
        if (from[other] != UNREACHED && o->of[other].count && follow_waits(o, other, back) &&
            back[rank] != UNREACHED)
            return true;
    return false;
}

static bool misses_no_cycle(const outcome *o, int *from)
{
    bool any = false;
    for (int rank = 0; rank < o->size; rank++) {
        if (!follow_waits(o, rank, from))
            continue;
        any = true;
        if (is_announced(o, rank, from))
            continue;
        TELL(o, "nobody announced the cycle %s", o->names[rank]);
        tell_way(o, from, rank, rank);
        return false;
    }
    TELL(o, any ? "every deadlock was announced by a process in it"
                : "no cycle is left, so there was none to find");
    return true;
}

bool cycles_hold(const outcome *o, property which)
{
    int from[o->size];
    return which == PROPERTY_VALIDITY ? has_no_phantom(o, from) : misses_no_cycle(o, from);
}

int cycles_find(const outcome *o, int *ranks)
{
    int from[o->size], start = LMX_NOBODY, count = 1;
    for (int rank = o->size; rank-- > 0;)
        if ((start == LMX_NOBODY || o->of[rank].count >= o->of[start].count) &&
            follow_waits(o, rank, from))
            start = rank;
    if (start == LMX_NOBODY)
        return 0;
    follow_waits(o, start, from);
    for (int rank = from[start]; rank != start; rank = from[rank])
        count++;
    ranks[0] = start;
    for (int rank = from[start], place = count; rank != start; rank = from[rank])
        ranks[--place] = rank;
    return count;
}
