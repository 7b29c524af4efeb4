#include "layout/generate.h"

#include "layout/places.h"
#include "layout/quorums.h"

static void link_tree(lmx_layout *layout, int kind)
{
    lmx_edge *edges = lmx_allocate((size_t)layout->size, sizeof *edges);
    lmx_tree_edges(kind, layout->size, NULL, edges);
    lmx_layout_link_edges(layout, edges, layout->size - 1);
    free(edges);
}

static void link_ring(lmx_layout *layout)
{
    for (int rank = 0; rank < layout->size; rank++) {
        int next = (rank + 1) % layout->size;
        lmx_layout_link(layout, rank, &next, 1);
    }
}

static bool link_quorums(lmx_layout *layout, int kind, lmx_error *error)
{
    if (!lmx_quorums_fit(kind, layout->size, error))
        return false;
    int *members = lmx_allocate(lmx_quorum_room(layout->size), sizeof(int));
    for (int rank = 0; rank < layout->size; rank++)
        lmx_layout_link(layout, rank, members, lmx_quorum(kind, layout->size, rank, members));
    free(members);
    return true;
}

bool lmx_layout_generate(lmx_layout *layout, int quorums, int tree, lmx_error *error)
{
    if (layout->shape == LMX_TREE)
        link_tree(layout, tree);
    if (layout->shape == LMX_RING)
        link_ring(layout);
    return layout->shape != LMX_QUORUMS || link_quorums(layout, quorums, error);
}
