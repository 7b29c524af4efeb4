/* A scenario on MPI: each rank is one process, with its own state machine and its own events. */
#ifndef LMX_RANKS_H
#define LMX_RANKS_H

#include "mpi/engine/wait.h"
#include "sim/actor.h"

/* A message that has arrived at this rank. */
typedef struct letter {
    struct letter *next;
    uint64_t id;
    bool lost; /* a free run's sender marks what a "lose" line claims */
    lmx_message message;
    uint64_t body[];
} letter;

typedef struct {
    lmx_port port; /* first, so that what arrives there can find its process */
    lmx_port_owner owner;
    lmx_waiter waiter;
    letter *arrived;
    const scenario *scenario;
    int rank;
    actor actor;
    lmx_log log;
    LMX_ARRAY(scenario_step) losses;
    const int *sides; /* of a free run's partition */
} mpi_process;

/* Both are collective. */
void process_open(mpi_process *p, const scenario *s);
/* Gives rank 0 every rank's events, in order within each rank. */
bool process_close(mpi_process *p, lmx_run *run, lmx_error *error);

/* NULL if nothing has arrived, after letting others have the core. The caller frees the letter. */
letter *process_poll(mpi_process *p);

/* Collective. Rank 0 gives the plan and an open run, and gets the events in causal order. */
bool run_paced(const scenario *s, action_plan *plan, lmx_run *run, lmx_error *error);
bool run_unpaced(const scenario *s, lmx_run *run, lmx_error *error);

/* Whether a free run does this step. It leaves out those that depend on the order of messages. */
bool free_run_keeps(const scenario_step *step);

/* MPI_Bcast of rank 0's array, for which the others get new memory. */
void *share_array(void *items, size_t *count, size_t size);

#endif
