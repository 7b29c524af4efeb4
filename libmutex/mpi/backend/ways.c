#include "mpi/backend/ways.h"

#include "mpi/backend/ledger.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/engine.h"
#include "mpi/transport/deaths.h"
#include "mpi/transport/job.h"

#include <libmutex.h>

#define FOR(wanted) (1U << (wanted))

/* The best comes first. */
static const lmx_way ways[] = {
    {"shared memory",
     "The ranks take turns through the memory that they share, and send no message.",
     FOR(LMX_BY_COHORT),
     {&lmx_page_component}},
    {"cohort",
     "The ranks of a node take turns through shared memory, and only the nodes send messages.",
     FOR(LMX_BY_COHORT),
     {&lmx_cohort_component, &lmx_copies_component, &lmx_algorithm_component}},
    {"messages",
     "The ranks run the algorithm on messages.",
     FOR(LMX_BY_MESSAGES),
     {&lmx_copies_component, &lmx_algorithm_component}},
};

/* From the top down. Each goes on top of any way that lacks something which it offers, if the lock
 * must have that. */
static const lmx_component *const wrappers[] = {&lmx_recovery_component, &lmx_trying_component};

enum { MOST_LAYERS = LMX_LENGTH(wrappers) + LMX_LENGTH(ways[0].components) };

/* Returns how many there are. */
static int list_layers(const lmx_way *way, const lmx_spec *spec, const lmx_component **layers)
{
    unsigned required = LMX_CANCELS | LMX_TRIES | (spec->survive ? LMX_SURVIVES : 0);
    unsigned offered = 0, hidden = 0;
    int count = 0;
    for (const lmx_component *const *c = way->components; *c; hidden |= (*c++)->hides)
        offered |= (*c)->offers & ~hidden;
    for (int i = 0; i < LMX_LENGTH(wrappers); i++)
        if (wrappers[i]->offers & required & ~offered)
            layers[count++] = wrappers[i];
    for (const lmx_component *const *c = way->components; *c; c++)
        layers[count++] = *c;
    return count;
}

unsigned lmx_way_needs(const lmx_way *way)
{
    unsigned needs = 0;
    for (const lmx_component *const *c = way->components; *c; c++)
        needs |= (*c)->needs;
    return needs;
}

/* ---- Needs. Each test gives LMX_OK, or says what is missing. ---- */

typedef struct {
    lmx_comm *comm;
    const lmx_spec *spec;
    lmx_circumstances known;
    lmx_error *error;
} inquiry;

#define UNMET(code, ...) (lmx_error_set(i->error, __VA_ARGS__), code)

#ifdef OPEN_MPI
#define DEFAULT_LEVEL "OMPI_MPI_THREAD_LEVEL=3"
#else
#define DEFAULT_LEVEL "MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE"
#endif

bool lmx_can_answer(const lmx_spec *spec)
{
    return spec->progress == LMX_PROGRESS_MANUAL || lmx_engine.thread_level == MPI_THREAD_MULTIPLE;
}

static int has_answers(const inquiry *i)
{
    if (i->known.all_can_answer)
        return LMX_OK;
    if (!lmx_world_is_up())
        return UNMET(LMX_ERR_THREADS,
                     "the helper thread, which answers while this rank is busy, needs "
                     "MPI_THREAD_MULTIPLE; set \"thread_level\" to that in the info for C's "
                     "MPI_Session_init, or do without the helper by progress=manual");
    return UNMET(
        LMX_ERR_THREADS,
        "the helper thread, which answers while this rank is busy, needs MPI_THREAD_MULTIPLE; "
        "start MPI by MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided), or do "
        "without the helper by progress=manual. Only if the program calls plain MPI_Init, "
        "setting " DEFAULT_LEVEL " works too");
}

static int is_a_mutex(const inquiry *i)
{
    return i->spec->algorithm->family == LMX_MUTEX
               ? LMX_OK
               : UNMET(LMX_ERR_SPEC, "that is only for mutexes");
}

static int has_fault_tolerance(const inquiry *i)
{
    if (i->comm->size > LMX_MOST_SURVIVORS)
        return UNMET(LMX_ERR_SPEC, "survive=yes is for at most %d ranks", LMX_MOST_SURVIVORS);
    return lmx_deaths_are_survivable(i->error) ? LMX_OK : LMX_ERR_SPEC;
}

static int find_nodes(const inquiry *i)
{
    int result = lmx_comm_find_nodes(i->comm);
    if (result == MPI_SUCCESS)
        return LMX_OK;
    lmx_error_set(i->error, "MPI failed while finding each rank's node: ");
    lmx_append_mpi_error(i->error, result);
    return LMX_ERR_MPI;
}

static int is_one_node(const inquiry *i)
{
    int code = find_nodes(i);
    return code || i->comm->nodes.count == 1
               ? code
               : UNMET(LMX_ERR_SPEC, "the ranks are on %d nodes", i->comm->nodes.count);
}

static int has_shared_memory(const inquiry *i)
{
    int code = find_nodes(i);
    if (code)
        return code;
    if (i->comm->nodes.most_neighbours > LMX_MOST_CLAIMS)
        return UNMET(LMX_ERR_SPEC, "at most %d ranks of a node can share memory", LMX_MOST_CLAIMS);
    return lmx_blocks_can_be_shared(i->comm, i->error) ? LMX_OK : LMX_ERR_MEMORY;
}

/* Those that need no collective call come first. */
static const struct {
    unsigned need;
    int (*test)(const inquiry *i);
} tests[] = {
    {LMX_NEEDS_MUTEX, is_a_mutex},
    {LMX_NEEDS_FAULT_TOLERANCE, has_fault_tolerance},
    {LMX_NEEDS_ANSWERS, has_answers},
    {LMX_NEEDS_ONE_NODE, is_one_node},
    {LMX_NEEDS_SHARED_MEMORY, has_shared_memory},
};

static int try_way(const lmx_way *way, const inquiry *i)
{
    const lmx_component *layers[MOST_LAYERS];
    int count = list_layers(way, i->spec, layers), code = LMX_OK;
    unsigned needs = 0;
    for (int layer = 0; layer < count; layer++) {
        const char *why = layers[layer]->unfit ? layers[layer]->unfit(i->spec) : NULL;
        if (why)
            return UNMET(LMX_ERR_SPEC, "%s", why);
        needs |= layers[layer]->needs;
    }
    if (needs & LMX_NEEDS_FAULT_TOLERANCE && needs & LMX_NEEDS_SHARED_MEMORY)
        return UNMET(
            LMX_ERR_SPEC,
            "survive=yes does not go with " LMX_COHORT
            ", since a rank may die halfway through a step in shared memory; leave one out");
    for (int test = 0; test < LMX_LENGTH(tests) && !code; test++)
        code = needs & tests[test].need ? tests[test].test(i) : LMX_OK;
    return code;
}

int lmx_way_choose(lmx_comm *comm, const lmx_spec *spec, lmx_circumstances known,
                   const lmx_way **way, lmx_error *error)
{
    int code = LMX_ERR_SPEC;
    for (*way = ways; *way < ways + LMX_LENGTH(ways); ++*way)
        if ((*way)->chosen_for & FOR(spec->way) &&
            (code = try_way(*way, &(inquiry){comm, spec, known, error})) == LMX_OK)
            break;
    return code;
}

/* ---- The stack ---- */

static lmx_backend *open_layers(const lmx_component **layers, int count, lmx_plan *plan)
{
    if (!count)
        return NULL;
    lmx_plan given = *plan;
    lmx_backend *backend = layers[0]->open(plan);
    backend->component = layers[0];
    backend->team = given.team;
    backend->sharing = given.sharing;
    if (backend->state_size) {
        lmx_comm *comm = plan->set->ports.comm;
        int64_t bytes = (int64_t)backend->state_size * plan->set->count;
        if (given.sharing == LMX_SHARED) /* every rank must ask for the same */
            lmx_maximum(comm, &bytes, 1);
        backend->states = lmx_block_new(comm, given.sharing, (size_t)bytes, plan->error);
        plan->code = backend->states.at ? plan->code : LMX_ERR_MEMORY;
    }
    backend->below = open_layers(layers + 1, count - 1, plan);
    backend->offers |=
        layers[0]->offers | (backend->below ? backend->below->offers & ~layers[0]->hides : 0);
    return backend;
}

int lmx_stack_open(lmx_set *set, lmx_error *error)
{
    const lmx_component *layers[MOST_LAYERS];
    lmx_plan plan = {set, .error = error};
    set->backend = open_layers(layers, list_layers(set->way, &set->spec, layers), &plan);
    set->offers = set->backend->offers;
    assert(set->offers & LMX_CANCELS && set->offers & LMX_TRIES);
    return plan.code;
}

void lmx_stack_close_lock(lmx_instance *lock)
{
    for (lmx_backend *backend = lmx_set_of(lock)->backend; backend; backend = backend->below)
        if (backend->component->close)
            backend->component->close(backend, lock);
    lmx_cargo_free(lock);
}

void lmx_stack_close(lmx_set *set)
{
    for (lmx_backend *backend = set->backend, *below; backend; backend = below) {
        below = backend->below;
        if (backend->component->free)
            backend->component->free(backend);
        lmx_block_free(&backend->states);
        free(backend);
    }
}
