/* Carries the set-up of one scenario over to another algorithm or number of processes. */
#ifndef LMX_INHERIT_H
#define LMX_INHERIT_H

#include "sim/scenario.h"

/* The parts that the old scenario had, in words, as in "names, quorums". The caller frees them. */
typedef struct {
    lmx_text kept, dropped;
} inheritance;

/* Gives `s`, which has only a spec and a size, each part that still makes sense. It then borrows
 * from `old`, and is fit only to be written. */
inheritance scenario_inherit(scenario *s, const scenario *old, bool wants_layout);

#endif
