/* The back end in which the ranks of a node take turns through a shared page, and the nodes run a
 * message algorithm among themselves.
 *
 * The node's state in that algorithm is on the page too. There is no leader: whichever rank asks,
 * leaves or gets a message takes the node's step. Messages name a rank that is waiting, and so is
 * sure to be looking at its inbox, and the answers go there.
 */
#ifndef LMX_COHORT_BACKEND_H
#define LMX_COHORT_BACKEND_H

#include "core/node.h"
#include "mpi/lock/backend.h"

/* For an observer. */
typedef struct {
    lmx_event_kind kind; /* a NOTE is for a rank that finds that its turn has come */
    int peer, type;
    uint64_t id;
    uint64_t after, number; /* among the steps on this node's page; 0 for none */
} lmx_cohort_event;

typedef struct lmx_cohort_backend {
    lmx_backend backend; /* first, so that either can be found from the other */
    struct cohort_page *page;
    const lmx_nodes *nodes;
    int rank, batch;
    int last_owner; /* that it has seen */
    /* Returns the id for a send. May be NULL. */
    uint64_t (*observe)(struct lmx_cohort_backend *self, lmx_cohort_event event);

    lmx_node node;
    int32_t asker; /* the rank for whose sake the step under way is taken */
    lmx_shared_memory *memory;
} lmx_cohort_backend;

/* NULL if the algorithm will do; or else why not. */
const char *lmx_cohort_unfit(const lmx_algorithm *algorithm);

/* `position` is the node's. Then give it a page. */
lmx_backend *lmx_cohort_backend_new(lmx_port *port, const lmx_nodes *nodes, const lmx_spec *spec,
                                    lmx_position position);
size_t lmx_cohort_page_size(const lmx_backend *backend);
void lmx_cohort_set_page(lmx_backend *backend, lmx_shared_memory *memory, size_t offset);

/* NULL if it is of another kind. */
lmx_cohort_backend *lmx_as_cohort_backend(lmx_backend *backend);

#endif
