/* The back end that runs a message algorithm. */
#ifndef LMX_ALGORITHM_BACKEND_H
#define LMX_ALGORITHM_BACKEND_H

#include "core/node.h"
#include "core/recovery.h"
#include "mpi/lock/backend.h"
#include "mpi/lock/idling.h"

typedef struct lmx_algorithm_backend {
    lmx_backend backend; /* first, so that either can be found from the other */
    lmx_node node;
    bool by_collective;
    lmx_idling idling;

    /* After a restart, the algorithm numbers the survivors from 0. Before, these two are NULL. */
    int *ranks, *members;
    int unseated; /* units that this rank holds, and that the restarted algorithm has yet to grant
                   */
    int largest_request;

    /* An observer may put itself in place of lmx_node_step. */
    void (*step)(struct lmx_algorithm_backend *self, const lmx_input *input);
} lmx_algorithm_backend;

/* A handler that breaks the rules then ends the job. */
void lmx_abort_on_faults(void);

lmx_backend *lmx_algorithm_backend_new(lmx_port *port, const lmx_spec *spec, lmx_position position);
/* Starts the algorithm afresh among the ranks that are not left out, and asks it for what this rank
 * holds. A request that was waiting is forgotten. Replaces *state. */
void lmx_algorithm_backend_restart(lmx_algorithm_backend *self, const lmx_spec *spec,
                                   const lmx_recovery *survivors, void **state);
/* NULL if it is of another kind. */
lmx_algorithm_backend *lmx_as_algorithm_backend(lmx_backend *backend);

#endif
