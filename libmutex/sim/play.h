/* Plays a scenario in a world: its untimed steps, and then virtual time until nothing can move. */
#ifndef LMX_PLAY_H
#define LMX_PLAY_H

#include "sim/world.h"

/* One untimed step, or all of them. */
bool world_play_step(world *w, size_t index, lmx_error *error);
bool world_play(world *w, lmx_error *error);
/* The automatic phase, until so many more steps are in the log, or to its end. */
bool world_advance(world *w, size_t steps, lmx_error *error);
bool world_finish(world *w, lmx_error *error);

/* Whether nothing more will happen, unless a new step says so. */
bool world_is_at_rest(const world *w);

/* Opens, plays and finishes, and then links the run. Call world_close whatever this returns. */
bool world_simulate(world *w, const scenario *s, lmx_run *run, lmx_error *error);

#endif
