/* lmx topology */
#include "cli/options.h"
#include "cli/status.h"
#include "core/registry.h"
#include "core/spec.h"
#include "launch/launcher.h"
#include "layout/quorums.h"
#include "mpi/transport/launch.h"
#include "mpi/transport/placement.h"
#include "trace/run.h"

#include <stdio.h>

typedef struct {
    lmx_spec spec;
    int size;
    lmx_place *sorted, *by_rank;
} machine;

static bool choose_spec(const options *o, lmx_spec *spec, lmx_error *error)
{
    int index = 0;
    while (lmx_algorithm_at(index)->shape != LMX_TREE)
        index++;
    const char *given = option_text(o, "algorithm");
    if (!lmx_spec_parse(spec, given ? given : "", lmx_algorithm_at(index)->name, error))
        return false;
    return lmx_places_matter(spec->algorithm->shape, spec->quorums) ||
           lmx_fail(error, "only trees, rings and grid quorums are laid out by hardware");
}

static lmx_layout layout_of(const machine *m, const lmx_place *places)
{
    lmx_layout layout;
    lmx_layout_open(&layout, m->size, m->spec.algorithm->shape);
    for (int rank = 0; rank < m->size; rank++) {
        lmx_group links =
            lmx_position_of(rank, m->size, layout.shape, lmx_spec_kind(&m->spec), places).links;
        lmx_layout_link(&layout, rank, links.ranks, links.count);
        free((void *)links.ranks);
    }
    return layout;
}

static void print_places(const machine *m)
{
    printf("rank");
    for (int level = 0; level < LMX_LEVELS; level++)
        printf(" %8s", lmx_level_names[level]);
    for (int rank = 0; rank < m->size; rank++) {
        printf("\n%4d", rank);
        for (int level = 0; level < LMX_LEVELS; level++)
            printf(m->by_rank[rank].within[level] < 0 ? "        -" : " %8d",
                   m->by_rank[rank].within[level]);
    }
    puts("\nA dash means that the rank is not bound within one.\n");
}

static void print_subtree(const machine *m, const lmx_layout *tree, int rank, int parent, int depth)
{
    int level =
        parent < 0 ? LMX_LEVELS : lmx_places_boundary(&m->by_rank[rank], &m->by_rank[parent]);
    printf("%*s%d%s%s\n", 2 + 2 * depth, "", rank, level < LMX_LEVELS ? "  on another " : "",
           level < LMX_LEVELS ? lmx_level_names[level] : "");
    for (int i = 0; i < tree->links[rank].count; i++)
        if (tree->links[rank].ranks[i] != parent)
            print_subtree(m, tree, tree->links[rank].ranks[i], rank, depth + 1);
}

static void print_layout(const machine *m, const lmx_layout *layout)
{
    printf("The %s of %s:\n", lmx_shape_names[layout->shape], m->spec.algorithm->name);
    if (layout->shape == LMX_TREE) {
        print_subtree(m, layout, 0, LMX_NOBODY, 0);
        return;
    }
    int columns = layout->shape == LMX_RING ? 16 : lmx_grid_side(LMX_GRID, m->size);
    for (int i = 0; i < m->size; i++)
        printf(" %4d%s", m->sorted[i].rank, (i + 1) % columns && i + 1 < m->size ? "" : "\n");
}

static void print_crossings(const machine *m, const lmx_layout *layout, const char *name)
{
    int crossings[LMX_LEVELS + 1] = {0};
    for (int rank = 0; rank < m->size; rank++)
        for (int i = 0; i < layout->links[rank].count; i++)
            if (layout->shape != LMX_TREE || rank < layout->links[rank].ranks[i])
                crossings[lmx_places_boundary(&m->by_rank[rank],
                                              &m->by_rank[layout->links[rank].ranks[i]])]++;
    printf("  layout=%-9s", name);
    for (int level = 0; level < LMX_LEVELS; level++)
        printf(" %s %d%s", lmx_level_names[level], crossings[level],
               level + 1 < LMX_LEVELS ? "," : "\n");
}

static void print_machine(machine *m)
{
    m->by_rank = lmx_allocate((size_t)m->size, sizeof *m->by_rank);
    for (int i = 0; i < m->size; i++)
        m->by_rank[m->sorted[i].rank] = m->sorted[i];
    lmx_layout fitted = layout_of(m, m->sorted), plain = layout_of(m, NULL);
    print_places(m);
    print_layout(m, &fitted);
    puts("\nLinks, by the slowest boundary that they cross:");
    print_crossings(m, &fitted, "hardware");
    print_crossings(m, &plain, "rank");
    lmx_layout_free(&fitted);
    lmx_layout_free(&plain);
    free(m->by_rank);
}

static bool imagine(const options *o, machine *m, lmx_error *error)
{
    int64_t size = 0, nodes = 1;
    if (!option_number(o, "processes", 1, RUN_MOST_PROCESSES, &size, error) ||
        !option_number(o, "nodes", 1, RUN_MOST_PROCESSES, &nodes, error))
        return false;
    m->size = (int)size;
    m->sorted = lmx_places_imagine(option_text(o, "synthetic"), (int)nodes, &m->size, error);
    return m->sorted &&
           (m->size <= RUN_MOST_PROCESSES ||
            lmx_fail(error, "that is more than %d cores; give --processes", RUN_MOST_PROCESSES));
}

static int run_topology(const options *o)
{
    machine m = {0};
    lmx_error error;
    bool real = launcher_present() && !option_text(o, "synthetic") &&
                !option_text(o, "processes") && !option_text(o, "nodes");
    bool ready = choose_spec(o, &m.spec, &error) && (real || imagine(o, &m, &error));
    if (ready && real) {
        MPI_Init(NULL, NULL);
        MPI_Comm_size(MPI_COMM_WORLD, &m.size);
        int failure; /* one on MPI_COMM_WORLD is fatal */
        bool sound = lmx_launch_is_sound(&error);
        m.sorted = sound ? lmx_places_gather(MPI_COMM_WORLD, &failure) : NULL;
        MPI_Finalize();
        if (!sound)
            return launcher_refuse(&error);
        ready = m.sorted || lmx_fail(&error, "MPI cannot tell where the ranks sit");
    }
    if (ready && launcher_rank() == 0) {
        if (!real)
            puts("If ranks were dealt round-robin over nodes and packages, and bound to cores:\n");
        print_machine(&m);
    }
    free(m.sorted);
    if (ready)
        return EXIT_HELD;
    return refuse_usage(&error);
}

static const option own_options[] = {
    {"algorithm", "SPEC", "one with a tree, a ring or grid quorums", 'a'},
    {"synthetic", "MACHINE", "an hwloc description, such as \"package:2 l3:2 core:4 pu:1\""},
    {"nodes", "K", "so many such machines (default: 1)"},
    {"processes", "N", "(default: one for each core)", 'n'},
    {0},
};

const command topology_command = {
    .name = "topology",
    .operands = "",
    .purpose = "where ranks sit, and the tree that follows",
    .about =
        "Under mpirun or srun it shows the real placement. Otherwise it deals out made-up ranks.",
    .options = {own_options},
    .run = run_topology,
    .on_every_rank = true,
};
