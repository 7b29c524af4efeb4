/* Where ranks sit in a machine, and layouts that cross its boundaries as seldom as they can. */
#ifndef LMX_PLACES_H
#define LMX_PLACES_H

#include "layout/layout.h"

/* The slowest boundary first. */
enum { LMX_NODE, LMX_PACKAGE, LMX_NUMA, LMX_CACHE, LMX_LEVELS };

/* Each is LMX_NOBODY unless the rank is bound within one. */
typedef struct {
    int within[LMX_LEVELS];
    int rank;
} lmx_place;

extern const char *const lmx_level_names[];

/* Sorts them so that ranks which are close in the machine are next to each other. The functions
 * below expect this order. */
void lmx_places_sort(lmx_place *places, int size);
/* The slowest boundary between two places, or LMX_LEVELS. */
int lmx_places_boundary(const lmx_place *a, const lmx_place *b);

/* Whether places make any difference to this shape. */
bool lmx_places_matter(lmx_shape shape, int quorums);

/* Writes size - 1 edges. `places` may be NULL, for rank order. */
void lmx_tree_edges(int kind, int size, const lmx_place *places, lmx_edge *edges);

/* One rank's position, which it can work out alone. `places` may be NULL, for rank order. The
 * caller frees its links. */
lmx_position lmx_position_of(int rank, int size, lmx_shape shape, int kind,
                             const lmx_place *places);

#endif
