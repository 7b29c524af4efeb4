/* Every random choice of a run. A choice is a hash of the seed and of what is being chosen. If it
 * were the next number of a random stream, leaving out one delay would change all later ones, and a
 * failure could not be shrunk. */
#ifndef LMX_EXPLORE_DELAYS_H
#define LMX_EXPLORE_DELAYS_H

#include "explore/world/world.h"

/* In the server, before each run. */
void delays_prepare(void);

/* For the running thread. */
uint64_t choice_bits(void);
int choice_below(int bound);

typedef struct {
    lmx_nanoseconds usual, extra;
} duration;

/* How long the running thread takes to pass a point, and its next message to reach a rank. */
duration delays_at_point(point_kind kind, const char *call);
duration delays_of_message(int to, const char *collective);

/* The program sleeps or waits for so long. */
void delays_note_duration(lmx_nanoseconds length);

#endif
