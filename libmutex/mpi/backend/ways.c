#include "mpi/backend/ways.h"

#include "mpi/backend/ledger.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/engine.h"
#include "mpi/transport/deaths.h"
#include "mpi/transport/job.h"

#include <libmutex.h>

#define FOR(wanted) (1U << (wanted))

#define COHORT_ON_MESSAGES                                                                         \
    LMX_COHORT,                                                                                    \
        "The ranks of a node take turns through shared memory, and only the nodes send messages."
#define SHARED_MEMORY                                                                              \
    "shared memory", "The ranks take turns through the memory that they share, and send no "       \
                     "message."
#define MESSAGES "messages", "The ranks run the algorithm on messages."
#define ONE_SIDED "one-sided MPI", "The ranks queue in MPI's windows, where no rank need answer."

/* The best comes first. Without a helper thread, messages come last: they work only if the program
 * keeps answering. */
static const lmx_way ways[] = {
    {SHARED_MEMORY, FOR(LMX_ANY_WAY) | FOR(LMX_BY_COHORT), {&lmx_page_component}},
    {COHORT_ON_MESSAGES,
     FOR(LMX_ANY_WAY) | FOR(LMX_BY_COHORT),
     {&lmx_cohort_component, &lmx_copies_component, &lmx_algorithm_component},
     LMX_NEEDS_HELPER | LMX_NEEDS_NEIGHBOURS},
    {MESSAGES,
     FOR(LMX_ANY_WAY) | FOR(LMX_BY_MESSAGES),
     {&lmx_copies_component, &lmx_algorithm_component},
     LMX_NEEDS_HELPER},
    {"one-sided MPI, a node at a time",
     "The ranks of a node take turns through shared memory, and the nodes queue in MPI's windows.",
     FOR(LMX_ANY_WAY) | FOR(LMX_ONE_SIDED),
     {&lmx_far_cohort_component, &lmx_depot_component, &lmx_far_queue_component},
     LMX_NEEDS_NEIGHBOURS},
    {ONE_SIDED,
     FOR(LMX_ANY_WAY) | FOR(LMX_ONE_SIDED),
     {&lmx_far_rank_component, &lmx_depot_component, &lmx_far_queue_component}},
    {ONE_SIDED,
     FOR(LMX_ANY_WAY) | FOR(LMX_ONE_SIDED),
     {&lmx_depot_component, &lmx_far_page_component}},
    {COHORT_ON_MESSAGES,
     FOR(LMX_ANY_WAY),
     {&lmx_cohort_component, &lmx_copies_component, &lmx_algorithm_component},
     LMX_NEEDS_NEIGHBOURS},
    {MESSAGES, FOR(LMX_ANY_WAY), {&lmx_copies_component, &lmx_algorithm_component}},

    {SHARED_MEMORY, FOR(LMX_ANY_WAY), {&lmx_shards_component}, .is_for_ranges = true},
    {MESSAGES,
     FOR(LMX_ANY_WAY) | FOR(LMX_BY_MESSAGES),
     {&lmx_lanes_component},
     LMX_NEEDS_HELPER,
     true},
    {ONE_SIDED,
     FOR(LMX_ANY_WAY) | FOR(LMX_ONE_SIDED),
     {&lmx_far_shards_component},
     .is_for_ranges = true},
    {MESSAGES, FOR(LMX_ANY_WAY), {&lmx_lanes_component}, .is_for_ranges = true},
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
    int64_t muteness;
    lmx_error *error;
} inquiry;

#define UNMET(code, ...) (lmx_error_set(i->error, __VA_ARGS__), code)

int64_t lmx_muteness(const lmx_spec *spec)
{
    return spec->progress == LMX_PROGRESS_MANUAL           ? LMX_ANSWERS_BY_HAND
           : lmx_engine.thread_level < MPI_THREAD_MULTIPLE ? LMX_CANNOT_ANSWER
                                                           : LMX_HAS_HELPER;
}

static int has_helper(const inquiry *i)
{
    return i->muteness == LMX_HAS_HELPER ? LMX_OK : LMX_ERR_THREADS;
}

/* It does not advise progress=manual, with which a rank that waits in MPI stops all the others. */
static int has_answers(const inquiry *i)
{
    if (i->muteness != LMX_CANNOT_ANSWER)
        return LMX_OK;
    const lmx_spec *spec = i->spec;
    bool is_named = spec->way != LMX_ANY_WAY, is_cohort = spec->way == LMX_BY_COHORT;
    return UNMET(
        LMX_ERR_THREADS,
        "%s needs MPI_THREAD_MULTIPLE, for a thread that answers while this rank is busy; %s%s",
        is_cohort       ? LMX_COHORT " between nodes"
        : is_named      ? spec->algorithm->name
        : spec->survive ? "survive=yes"
                        : "MPI has no windows between these nodes, so the lock",
        lmx_world_is_up() ? "replace MPI_Init by: int provided; MPI_Init_thread(&argc, &argv, "
                            "MPI_THREAD_MULTIPLE, &provided);"
                          : "set \"thread_level\" to that in the info for MPI_Session_init.",
        spec->survive || !is_named ? ""
        : is_cohort                ? " Or leave out \"" LMX_COHORT "\""
                                   : " Or name no algorithm, in the spec or in LMX_ALGORITHM");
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
    return code || i->comm->nodes.count == 1 ? code : LMX_ERR_SPEC;
}

static int has_shared_memory(const inquiry *i)
{
    int code = find_nodes(i);
    if (code)
        return code;
    if (i->comm->nodes.most_neighbours > LMX_MOST_CLAIMS)
        return UNMET(LMX_ERR_SPEC, "at most %d ranks of a node can share memory", LMX_MOST_CLAIMS);
    return lmx_blocks_work(i->comm, LMX_SHARED, i->error) ? LMX_OK : LMX_ERR_MEMORY;
}

static int has_neighbours(const inquiry *i)
{
    int code = find_nodes(i);
    return code || i->comm->nodes.most_neighbours > 1 ? code : LMX_ERR_SPEC;
}

static int has_windows(const inquiry *i)
{
    int code = find_nodes(i);
    if (code || lmx_blocks_work(i->comm, LMX_IN_WINDOW, i->error))
        return code;
    lmx_error_append(i->error, "; leave out \"one-sided\", and start MPI by MPI_Init_thread(&argc, "
                               "&argv, MPI_THREAD_MULTIPLE, &provided)");
    return LMX_ERR_MPI;
}

/* Those that need no collective call come first. `unmet` is a reason to pick a later way. */
static const struct {
    unsigned need;
    int (*test)(const inquiry *i);
    const char *unmet;
} tests[] = {
    {LMX_NEEDS_MUTEX, is_a_mutex},
    {LMX_NEEDS_FAULT_TOLERANCE, has_fault_tolerance},
    {LMX_NEEDS_HELPER, has_helper, "it may have no helper thread"},
    {LMX_NEEDS_ANSWERS, has_answers},
    {LMX_NEEDS_ONE_NODE, is_one_node, "its ranks are on several nodes"},
    {LMX_NEEDS_NEIGHBOURS, has_neighbours, "no two of its ranks share a node"},
    {LMX_NEEDS_SHARED_MEMORY, has_shared_memory, "its ranks cannot share memory"},
    {LMX_NEEDS_WINDOWS, has_windows, "MPI has no windows between its ranks"},
};

/* Adds a need that is not met to *unmet. */
static int try_way(const lmx_way *way, const inquiry *i, unsigned *unmet)
{
    const lmx_component *layers[MOST_LAYERS];
    int count = list_layers(way, i->spec, layers), code = LMX_OK;
    unsigned needs = way->needs & (i->spec->way == LMX_ANY_WAY     ? ~0U
                                   : i->spec->way == LMX_ONE_SIDED ? LMX_NEEDS_NEIGHBOURS
                                                                   : 0);
    for (int layer = 0; layer < count; layer++) {
        const char *why = layers[layer]->unfit ? layers[layer]->unfit(i->spec) : NULL;
        if (why)
            return UNMET(LMX_ERR_SPEC, "%s", why);
        needs |= layers[layer]->needs;
    }
    if (needs & LMX_NEEDS_FAULT_TOLERANCE && needs & (LMX_NEEDS_SHARED_MEMORY | LMX_NEEDS_WINDOWS))
        return UNMET(LMX_ERR_SPEC,
                     "survive=yes does not go with %s, where a rank may die halfway through a "
                     "step; leave one out",
                     lmx_way_words[i->spec->way]);
    if (needs & *unmet & (LMX_NEEDS_SHARED_MEMORY | LMX_NEEDS_WINDOWS)) /* those tests are slow */
        return needs & *unmet & LMX_NEEDS_WINDOWS ? LMX_ERR_MPI : LMX_ERR_MEMORY;
    for (int test = 0; test < LMX_LENGTH(tests) && !code; test++)
        if (needs & tests[test].need && (code = tests[test].test(i)))
            *unmet |= tests[test].need;
    return code;
}

int lmx_way_choose(lmx_set *set, lmx_comm *comm, int64_t muteness, lmx_error *error)
{
    inquiry i = {comm, &set->spec, muteness, error};
    int code = LMX_ERR_SPEC;
    for (set->way = ways; set->way < ways + LMX_LENGTH(ways); set->way++)
        if (set->way->chosen_for & FOR(set->spec.way) &&
            set->way->is_for_ranges == lmx_families[set->spec.algorithm->family].has_ranges &&
            (code = try_way(set->way, &i, &set->unmet_needs)) == LMX_OK)
            break;
    return code;
}

void lmx_way_explain(const lmx_set *set, lmx_text *text)
{
    const char *joint = ", since ";
    lmx_text_add(text, set->way->name);
    if (lmx_way_needs(set->way) & LMX_NEEDS_ANSWERS)
        lmx_text_printf(text, " (%s)", set->spec.algorithm->name);
    if (set->spec.way != LMX_ANY_WAY)
        lmx_text_add(text, ", as it was asked to");
    else if (set->spec.survive)
        lmx_text_add(text, ", since it must survive deaths");
    else if (!set->unmet_needs)
        lmx_text_add(text, ", since all its ranks are on one node");
    else
        for (int test = LMX_LENGTH(tests) - 1; test >= 0; test--) {
            if (set->unmet_needs & tests[test].need && tests[test].unmet) {
                lmx_text_printf(text, "%s%s", joint, tests[test].unmet);
                joint = ", and ";
            }
        }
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
