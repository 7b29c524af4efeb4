/* The simulated world: every process and the network, moved by a scenario's steps and then by
 * virtual time. It yields a run's events, and the plan from which MPI ranks can repeat them. */
#ifndef LMX_WORLD_H
#define LMX_WORLD_H

#include "core/heap.h"
#include "sim/actor.h"
#include "sim/network.h"

typedef struct {
    actor actor;
    int hold;                     /* of its current request, or LMX_UNSET */
    int timed_exits;              /* "at" lines still to come, which replace the usual hold */
    uint64_t exit_due, timer_due; /* which entry of the agenda is the current one */
    LMX_ARRAY(size_t)
    postponed; /* timed requests that found it busy, and sends that found it passive */
    size_t next_postponed;
    bool starts_itself; /* by a timed line */
} world_process;

typedef struct {
    const scenario *scenario;
    lmx_run *run;
    world_process *processes;
    network net;
    action_plan plan;
    size_t *expected_at;    /* for each expectation, how many events came before its line */
    int waiting;            /* live processes that are */
    const int *sides;       /* of the partition, if there is one */
    size_t idle_deliveries; /* since the last step that was none */
    bool endless;           /* the algorithm is to blame for the error */

    bool automatic;
    int64_t now;
    lmx_heap agenda;
    uint64_t agenda_entries;
    LMX_ARRAY(int) resting; /* processes whose pause goes on until somebody wants in */
    int fruitless_pauses;
    uint64_t seed;
} world;

/* Opens `run` too, which the caller frees. Call world_close whatever this returns. */
bool world_open(world *w, const scenario *s, lmx_run *run, lmx_error *error);
void world_close(world *w);

/* The untimed steps from this index on. */
bool world_play(world *w, size_t first_step, lmx_error *error);
/* The automatic phase. */
bool world_finish(world *w, lmx_error *error);
/* All three, and then links the run. */
bool world_simulate(world *w, const scenario *s, lmx_run *run, lmx_error *error);

/* ---- Between world.c and automatic.c; their errors have no place yet ---- */

bool world_step(world *w, size_t index, lmx_error *error);
bool world_act(world *w, action what, lmx_error *error);
bool world_deliver(world *w, flight *f, lmx_error *error);
/* Puts on the agenda what an action has started. */
void automatic_follow_up(world *w, const action *what, bool entered, size_t first_flight);

#endif
