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

typedef LMX_ARRAY(int) rank_list;

static void add_neighbours(rank_list *links, int kind, int size, const lmx_place *places, int rank)
{
    lmx_edge *edges = lmx_allocate((size_t)size, sizeof *edges);
    lmx_tree_edges(kind, size, places, edges);
    for (int i = 0; i < size - 1; i++)
        if (edges[i].a == rank || edges[i].b == rank)
            LMX_PUSH(*links, edges[i].a + edges[i].b - rank);
    free(edges);
}

/* Only on the billiard table and in a tree is a rank in more or fewer quorums than its own has
 * members. */
static int load_of(int kind, int size, int rank)
{
    int *members = lmx_allocate(lmx_quorum_room(size), sizeof(int)), load = 0;
    for (int other = 0; other < size; other++)
        load += lmx_find(members, lmx_quorum(kind, size, other, members), rank) >= 0;
    free(members);
    return load;
}

lmx_position lmx_position_of(int rank, int size, lmx_shape shape, int kind, const lmx_place *places)
{
    int position = places ? 0 : rank;
    while (rank_at(places, position) != rank)
        position++;
    size_t room = shape == LMX_QUORUMS ? lmx_quorum_room(size) : 1;
    rank_list links = {lmx_allocate(room, sizeof(int)), 0, room};
    if (shape == LMX_TREE)
        add_neighbours(&links, kind, size, places, rank);
    if (shape == LMX_RING)
        LMX_PUSH(links, rank_at(places, (position + 1) % size));
    if (shape == LMX_QUORUMS) {
        links.count = (size_t)lmx_quorum(kind, size, position, links.at);
        for (size_t i = 0; i < links.count; i++)
            links.at[i] = rank_at(places, links.at[i]);
    }
    int count = lmx_sort_ranks(links.at, (int)links.count);
    bool uneven = shape == LMX_QUORUMS && (kind == LMX_BILLIARD || kind == LMX_PATHS);
    return (lmx_position){
        rank, size, 0, {count, links.at}, uneven ? load_of(kind, size, position) : count};
}
