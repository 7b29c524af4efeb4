/* The agenda says what is due at which tick. It drives the automatic phase, which is the part of a
 * run after the scenario's untimed lines, when virtual time passes. */
#ifndef LMX_AGENDA_H
#define LMX_AGENDA_H

#include "sim/world.h"

/* The kinds of things that can be due. Within one tick, they happen in this order. */
typedef enum { EXITS, DELIVERIES, TIMERS, TIMED_LINES, STARTS } agenda_class;

enum { AGENDA_CLASS_SHIFT = 56 };

static inline agenda_class agenda_class_of(lmx_due due)
{
    return (agenda_class)(due.tie >> AGENDA_CLASS_SHIFT);
}

/* Begins the automatic phase, with the timed lines and all that is already under way. */
void agenda_open(world *w);
/* Passes a "branch" line, after which so many steps are known. Fails if a tick of theirs is past.
 */
bool agenda_learn(world *w, size_t known, lmx_error *error);
/* After an action, adds what must follow it: the arrival of its messages, its timer, and an exit if
 * it has entered. */
void agenda_follow_up(world *w, const action *what, bool entered, size_t first_flight);
void agenda_add_exit(world *w, int rank);
/* Lets the pauses of the resting processes run again. */
void agenda_wake(world *w);

#endif
