#include "mpi/transport/placement.h"

#include "mpi/transport/duplicate.h"

#include <stdio.h>

static const lmx_place anywhere = {{LMX_NOBODY, LMX_NOBODY, LMX_NOBODY, LMX_NOBODY}};

#ifdef LMX_HAS_HWLOC
/* Outside the system's folders, as under conda, the compiler would warn of hwloc's own inline
 * functions. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
#include <hwloc.h>
#pragma GCC diagnostic pop

/* hwloc builds a made-up machine object by object, so an absurd one would take for ever. */
enum { MOST_IMAGINED_OBJECTS = 16384 };

static int index_around(hwloc_topology_t machine, hwloc_obj_type_t type, hwloc_const_cpuset_t cpus)
{
    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(machine, type, part));)
        if (hwloc_bitmap_isincluded(cpus, part->cpuset))
            return (int)part->logical_index;
    return LMX_NOBODY;
}

static lmx_place place_of(hwloc_topology_t machine, hwloc_const_cpuset_t cpus)
{
    lmx_place place = anywhere;
    if (hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(machine), cpus))
        return place;
    place.within[LMX_PACKAGE] = index_around(machine, HWLOC_OBJ_PACKAGE, cpus);
    place.within[LMX_NUMA] = index_around(machine, HWLOC_OBJ_NUMANODE, cpus);
    place.within[LMX_CACHE] =
        index_around(machine,
                     hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_L3CACHE) > 0 ? HWLOC_OBJ_L3CACHE
                                                                              : HWLOC_OBJ_L2CACHE,
                     cpus);
    return place;
}

/* With the parts that a batch system keeps from this rank, so that all number them alike. */
static bool load(hwloc_topology_t *machine, const char *synthetic)
{
    if (hwloc_topology_init(machine) != 0)
        return false;
    hwloc_topology_set_flags(*machine, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    if ((!synthetic || hwloc_topology_set_synthetic(*machine, synthetic) == 0) &&
        hwloc_topology_load(*machine) == 0)
        return true;
    hwloc_topology_destroy(*machine);
    return false;
}

static lmx_place own_place(void)
{
    lmx_place place = anywhere;
    hwloc_topology_t machine;
    if (!load(&machine, NULL))
        return place;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) == 0)
        place = place_of(machine, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
    return place;
}

void lmx_describe_binding(char *text, size_t room)
{
    hwloc_topology_t machine;
    snprintf(text, room, "not bound");
    if (!load(&machine, NULL))
        return;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) == 0 &&
        !hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(machine), cpus))
        hwloc_bitmap_list_snprintf(text, room, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}

static bool is_modest(const char *synthetic)
{
    double objects = 1;
    for (const char *word = synthetic; word && *(word += strspn(word, " "));
         word += strcspn(word, " ")) {
        size_t name = strcspn(word, ": ");
        long count = strtol(word[name] == ':' ? word + name + 1 : word, NULL, 10);
        objects *= count > 1 ? (double)count : 1;
    }
    return objects <= MOST_IMAGINED_OBJECTS;
}

lmx_place *lmx_places_imagine(const char *synthetic, int nodes, int *size, lmx_error *error)
{
    hwloc_topology_t machine;
    if (!is_modest(synthetic) || !load(&machine, synthetic)) {
        lmx_error_set(error,
                      "hwloc cannot build that machine; describe one of at most %d processors, as "
                      "in \"package:2 l3:2 core:4 pu:1\"",
                      MOST_IMAGINED_OBJECTS);
        return NULL;
    }
    int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
    int cores = (int)hwloc_get_nbobjs_by_depth(machine, depth);
    int packages = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE);
    packages = packages > 0 && cores % packages == 0 ? packages : 1;
    *size = *size ? *size : cores * nodes;
    lmx_place *places = lmx_allocate((size_t)*size, sizeof *places);
    for (int rank = 0; rank < *size; rank++) {
        int slot = rank / nodes % cores,
            core = slot % packages * (cores / packages) + slot / packages;
        places[rank] =
            place_of(machine, hwloc_get_obj_by_depth(machine, depth, (unsigned)core)->cpuset);
        places[rank].within[LMX_NODE] = rank % nodes;
        places[rank].rank = rank;
    }
    hwloc_topology_destroy(machine);
    lmx_places_sort(places, *size);
    return places;
}

#else

static lmx_place own_place(void)
{
    return anywhere;
}

void lmx_describe_binding(char *text, size_t room)
{
    snprintf(text, room, "unknown without hwloc");
}

lmx_place *lmx_places_imagine(const char *synthetic, int nodes, int *size, lmx_error *error)
{
    lmx_error_set(error, "this build has no hwloc; install its headers, and build again");
    return NULL;
}

#endif

lmx_place *lmx_places_gather(MPI_Comm comm, int *failure)
{
    int size;
    MPI_Comm node;
    lmx_place mine = own_place();
    MPI_Comm_rank(comm, &mine.rank);
    MPI_Comm_size(comm, &size);
    int split = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, mine.rank, MPI_INFO_NULL, &node);
    *failure = lmx_share_failure(comm, split);
    if (!*failure)
        *failure = MPI_Allreduce(&mine.rank, &mine.within[LMX_NODE], 1, MPI_INT, MPI_MIN, node);
    if (split == MPI_SUCCESS)
        MPI_Comm_free(&node);
    lmx_place *places = lmx_allocate((size_t)size, sizeof *places);
    if (!*failure)
        *failure = MPI_Allgather(&mine, sizeof mine, MPI_BYTE, places, sizeof mine, MPI_BYTE, comm);
    if (*failure) {
        free(places);
        return NULL;
    }
    lmx_places_sort(places, size);
    return places;
}
