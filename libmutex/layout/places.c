#include "layout/places.h"

#include "layout/quorums.h"

const char *const lmx_level_names[] = {"node", "package", "NUMA", "cache", NULL};

int lmx_places_boundary(const lmx_place *a, const lmx_place *b)
{
    int level = 0;
    while (level < LMX_LEVELS && a->within[level] == b->within[level])
        level++;
    return level;
}

static int by_place(const void *first, const void *second)
{
    const lmx_place *a = first, *b = second;
    int level = lmx_places_boundary(a, b);
    return level < LMX_LEVELS ? a->within[level] - b->within[level] : a->rank - b->rank;
}

void lmx_places_sort(lmx_place *places, int size)
{
    qsort(places, (size_t)size, sizeof *places, by_place);
}

bool lmx_places_matter(lmx_shape shape, int quorums)
{
    return shape == LMX_TREE || shape == LMX_RING || (shape == LMX_QUORUMS && quorums == LMX_GRID);
}

static int rank_at(const lmx_place *places, int position)
{
    return places ? places[position].rank : position;
}

/* At each level, the first ranks of the parts of one whole form a tree of the chosen kind. So as
 * few edges cross each boundary as any tree allows. */
void lmx_tree_edges(int kind, int size, const lmx_place *places, lmx_edge *edges)
{
    LMX_ARRAY(int) leaders[LMX_LEVELS + 1] = {{0}};
    for (int position = 0; position < size; position++) {
        int level = position == 0 ? -1
                    : places      ? lmx_places_boundary(&places[position - 1], &places[position])
                                  : LMX_LEVELS;
        if (level >= 0) {
            size_t earlier = leaders[level].count;
            int parent = kind == LMX_LINE
                             ? position - 1
                             : leaders[level].at[kind == LMX_STAR ? 0 : (earlier - 1) / 2];
            edges[position - 1] = (lmx_edge){rank_at(places, parent), rank_at(places, position)};
            LMX_PUSH(leaders[level], position);
        }
        while (++level <= LMX_LEVELS) {
            leaders[level].count = 0;
            LMX_PUSH(leaders[level], position);
        }
    }
    for (int level = 0; level <= LMX_LEVELS; level++)
        free(leaders[level].at);
}

static void link_in_tree(lmx_layout *layout, int kind, const lmx_place *places, int rank)
{
    LMX_ARRAY(int) neighbours = {0};
    lmx_edge *edges = lmx_allocate((size_t)layout->size, sizeof *edges);
    lmx_tree_edges(kind, layout->size, places, edges);
    for (int i = 0; i < layout->size - 1; i++)
        if (edges[i].a == rank || edges[i].b == rank)
            LMX_PUSH(neighbours, edges[i].a + edges[i].b - rank);
    lmx_layout_link(layout, rank, neighbours.at, (int)neighbours.count);
    layout->linked_from[rank] = (int)neighbours.count;
    free(neighbours.at);
    free(edges);
}

static void link_in_quorum(lmx_layout *layout, int kind, const lmx_place *places, int position)
{
    int size = layout->size, rank = rank_at(places, position);
    int *members = lmx_allocate(lmx_quorum_room(size), sizeof(int));
    int count = lmx_quorum(kind, size, position, members);
    for (int i = 0; i < count; i++)
        members[i] = rank_at(places, members[i]);
    lmx_layout_link(layout, rank, members, count);
    /* Only on the billiard table is a rank in more or fewer quorums than its own has members. */
    layout->linked_from[rank] = kind == LMX_BILLIARD ? 0 : layout->links[rank].count;
    for (int other = 0; kind == LMX_BILLIARD && other < size; other++)
        layout->linked_from[rank] +=
            lmx_find(members, lmx_quorum(kind, size, other, members), position) >= 0;
    free(members);
}

void lmx_layout_generate_one(lmx_layout *layout, int quorums, int tree, const lmx_place *places,
                             int rank)
{
    int position = places ? 0 : rank;
    while (rank_at(places, position) != rank)
        position++;
    if (layout->shape == LMX_TREE)
        link_in_tree(layout, tree, places, rank);
    if (layout->shape == LMX_QUORUMS)
        link_in_quorum(layout, quorums, places, position);
    if (layout->shape == LMX_RING) {
        lmx_layout_link(layout, rank, &(int){rank_at(places, (position + 1) % layout->size)}, 1);
        layout->linked_from[rank] = 1;
    }
}
