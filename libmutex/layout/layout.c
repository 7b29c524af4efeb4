#include "layout/layout.h"

const char *const lmx_quorum_names[] = {"cyclic", "grid", "billiard", "tree", NULL};
const char *const lmx_tree_names[] = {"binary", "line", "star", NULL};
const char *const lmx_shape_names[] = {"none", "quorums", "tree", "ring", NULL};

void lmx_layout_open(lmx_layout *layout, int size, lmx_shape shape)
{
    *layout = (lmx_layout){.size = size, .shape = shape};
    if (shape == LMX_NO_LINKS)
        return;
    layout->links = lmx_arena_allocate(&layout->memory, (size_t)size, sizeof(lmx_group));
    layout->linked_from = lmx_arena_allocate(&layout->memory, (size_t)size, sizeof(int));
}

static int by_rank(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int lmx_sort_ranks(int *ranks, int count)
{
    int distinct = 0;
    qsort(ranks, (size_t)count, sizeof(int), by_rank);
    for (int i = 0; i < count; i++)
        if (distinct == 0 || ranks[i] != ranks[distinct - 1])
            ranks[distinct++] = ranks[i];
    return distinct;
}

void lmx_layout_link(lmx_layout *layout, int rank, const int *ranks, int count)
{
    int *sorted = lmx_arena_allocate(&layout->memory, (size_t)count, sizeof(int));
    for (int i = 0; i < count; i++)
        sorted[i] = ranks[i];
    layout->links[rank] = (lmx_group){lmx_sort_ranks(sorted, count), sorted};
    for (int i = 0; i < layout->links[rank].count; i++)
        layout->linked_from[sorted[i]]++;
}

lmx_position lmx_layout_position(const lmx_layout *layout, int rank)
{
    lmx_position position = {rank, layout->size, layout->first};
    if (layout->links) {
        position.links = layout->links[rank];
        position.linked_from = layout->linked_from[rank];
    }
    return position;
}

void lmx_layout_link_edges(lmx_layout *layout, const lmx_edge *edges, int count)
{
    /* A counting sort of both ends of every edge. */
    int *end = lmx_allocate((size_t)layout->size + 1, sizeof(int));
    int *neighbours = lmx_allocate(2 * (size_t)count, sizeof(int));
    for (int i = 0; i < count; i++) {
        end[edges[i].a + 1]++;
        end[edges[i].b + 1]++;
    }
    for (int rank = 0; rank < layout->size; rank++)
        end[rank + 1] += end[rank];
    for (int i = 0; i < count; i++) {
        neighbours[end[edges[i].a]++] = edges[i].b;
        neighbours[end[edges[i].b]++] = edges[i].a;
    }
    for (int rank = 0, start = 0; rank < layout->size; start = end[rank++])
        lmx_layout_link(layout, rank, neighbours + start, end[rank] - start);
    free(end);
    free(neighbours);
}

void lmx_layout_free(lmx_layout *layout)
{
    lmx_arena_free(&layout->memory);
}
