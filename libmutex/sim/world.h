/* The simulated world: every process and the network, moved by a scenario's steps and then by
 * virtual time. It yields a run's events, and the plan from which MPI ranks can repeat them.
 *
 * Steps taken by hand (lines with no "at") take no virtual time. But if "timer A" fires a 5-tick
 * time-out, 5 ticks must have passed, and the automatic phase must not then start the other timers
 * afresh. So each process tracks the time that its steps would have taken, and its timer's deadline
 * counts from that.
 */
#ifndef LMX_WORLD_H
#define LMX_WORLD_H

#include "base/heap.h"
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
    int64_t time, timer_deadline;
} world_process;

/* A message that arrived ahead of an older one between the same two processes. */
typedef struct {
    size_t step;
    int from, to;
    int type, older_type;
} overtaking;

typedef struct {
    const scenario *scenario;
    lmx_run *run;
    world_process *processes;
    network net;
    action_plan plan;
    size_t *expected_at;    /* for each expectation, how many events came before its line */
    int waiting;            /* how many live processes wait to enter */
    const int *sides;       /* of the partition, if there is one */
    size_t steps;           /* in the log */
    size_t idle_deliveries; /* deliveries in a row, with no other step between */
    size_t backlog;         /* messages in flight when that row began */
    LMX_ARRAY(overtaking) overtakings;
    int *surplus; /* by type: copies less losses; below 0 only until that type is sent again */
    bool endless; /* the algorithm is to blame for the error */

    bool automatic; /* that phase has begun */
    bool by_hand;   /* the step under way is an untimed line */
    size_t known;   /* how many of the scenario's steps stand before its next "branch" */
    bool *attended; /* by step: the timed lines whose tick has come */
    int64_t now;
    int64_t last_timeout; /* the deadline of the latest that was taken by hand */
    LMX_ARRAY(int) freed; /* processes that may now be able to do what they had postponed */
    lmx_heap agenda;
    uint64_t agenda_entries;
    LMX_ARRAY(int) resting; /* processes whose pause goes on until somebody wants in */
    int fruitless_pauses;
    bool repairing;    /* pauses end with nobody waiting, so that a lost token can be replaced */
    int repair_pauses; /* since the scenario's last step */
    uint64_t seed;
} world;

/* Opens `run` too, which the caller frees. Call world_close whatever this returns. */
bool world_open(world *w, const scenario *s, lmx_run *run, lmx_error *error);
void world_close(world *w);

/* One step of the scenario, or one action. Their errors do not yet start with "file:line: ". */
bool world_step(world *w, size_t index, lmx_error *error);
bool world_act(world *w, action what, lmx_error *error);
bool world_deliver(world *w, flight *f, lmx_error *error);

#endif
