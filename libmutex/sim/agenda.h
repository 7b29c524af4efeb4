/* What is due when, in the automatic phase. */
#ifndef LMX_AGENDA_H
#define LMX_AGENDA_H

#include "sim/world.h"

/* In their order within a tick. */
typedef enum { EXITS, DELIVERIES, TIMERS, TIMED_LINES, STARTS } agenda_class;

enum { AGENDA_CLASS_SHIFT = 56 };

static inline agenda_class agenda_class_of(lmx_due due)
{
    return (agenda_class)(due.tie >> AGENDA_CLASS_SHIFT);
}

/* Begins the automatic phase, with the timed lines and all that is already under way. */
void agenda_open(world *w);
/* Adds what an action has started. */
void agenda_follow_up(world *w, const action *what, bool entered, size_t first_flight);
void agenda_add_exit(world *w, int rank);

#endif
