/* Turns a path through the model into a scenario. */
#ifndef LMX_COUNTEREXAMPLE_H
#define LMX_COUNTEREXAMPLE_H

#include "check/search/search.h"

/* The result borrows the set-up of the model's scenario. No handler is run for the last move, which
 * may be one that breaks the rules. */
void counterexample_build(scenario *out, model *m, const path *taken);
void counterexample_free(scenario *s);

#endif
