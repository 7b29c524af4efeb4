#include "recording/activity.h"

/* A thread that wakes this often between two looks is watching a flag, and not resting. */
enum { DOZES = 4 };

tape_activity activity_of(thread_history *h, thread_look look)
{
    thread_look last = h->last;
    bool has_moved = look.state == RUNS || look.turns != last.turns;
    if (!last.now || look.traffic > last.now) {
        *h = (thread_history){.moved = look.now};
    } else if (has_moved) {
        if (look.now - h->moved > h->longest_rest)
            h->longest_rest = look.now - h->moved;
        h->moved = look.now;
        h->rounds += h->rounds < 2;
    }
    h->last = look;
    /* A rest that is much longer than any before it is no longer a part of a loop. */
    h->round_began = look.now - 2 * h->longest_rest - (last.now ? look.now - last.now : look.now);
    bool goes_round = h->rounds == 2 && h->moved >= h->round_began;
    if (look.blocked_since)
        return look.blocked_since <= last.now ? TAPE_BLOCKED : TAPE_BUSY;
    if (look.state == WAITS_FOR_THREAD && !has_moved)
        return TAPE_JOINED;
    if (look.polled > look.traffic && look.polled >= h->round_began)
        return TAPE_POLLING;
    if (!goes_round)
        return TAPE_BUSY;
    return look.state != RUNS && look.turns - last.turns >= DOZES ? TAPE_DOZING : TAPE_LOOPING;
}
