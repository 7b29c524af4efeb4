/* Walks a run in its order, and says which exits happened before the event at hand.
 *
 * This is a vector clock that counts only exits. Most steps bring no news of one, so processes and
 * messages share their vectors until something changes.
 */
#ifndef LMX_KNOWN_EXITS_H
#define LMX_KNOWN_EXITS_H

#include "trace/run.h"

typedef struct {
    const lmx_run *run;
    struct exit_vector **at_rank, **in_signal;
    int *takers_left; /* by signal */
} known_exits;

void known_exits_open(known_exits *walk, const lmx_run *run);
/* Call this for every event of the run, in order. */
void known_exits_visit(known_exits *walk, size_t index);
/* The latest exit at `other` that happened before the last event visited at `rank`, or NO_EVENT. */
int known_exits_latest(const known_exits *walk, int rank, int other);
void known_exits_close(known_exits *walk);

#endif
