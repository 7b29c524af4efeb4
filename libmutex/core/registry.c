#include "core/registry.h"

#include "base/memory.h"

#include <strings.h>

enum { MOST_ALGORITHMS = 128, MOST_MESSAGE_TYPES = 256, LONGEST_WORD = 64 };

/* One line for each. The first of a family is its default. */
#define BUILT_IN(X)                                                                                \
    X(naimi_trehel)                                                                                \
    X(central)                                                                                     \
    X(lamport)                                                                                     \
    X(ricart_agrawala)                                                                             \
    X(maekawa)                                                                                     \
    X(suzuki_kasami)                                                                               \
    X(raymond)                                                                                     \
    X(token_ring)                                                                                  \
    X(misra_ring)                                                                                  \
    X(roucairol_carvalho)                                                                          \
    X(wait_die)                                                                                    \
    X(wound_wait)                                                                                  \
    X(weighted_lamport)                                                                            \
    X(raymond_k)                                                                                   \
    X(rw_permissions)                                                                              \
    X(group_lamport)                                                                               \
    X(ricart_pool)                                                                                 \
    X(range_homes)                                                                                 \
    X(lamport_clocks)                                                                              \
    X(berkeley)                                                                                    \
    X(bully)                                                                                       \
    X(ring_election)                                                                               \
    X(chang_roberts)                                                                               \
    X(tree_election)                                                                               \
    X(dijkstra_scholten)                                                                           \
    X(shavit_francez)                                                                              \
    X(chandy_misra_haas)                                                                           \
    X(flooding)                                                                                    \
    X(byzantine_generals)                                                                          \
    X(signed_generals)                                                                             \
    X(interactive_consistency)                                                                     \
    X(two_phase)                                                                                   \
    X(distributed_two_phase)                                                                       \
    X(three_phase)

#define DECLARE(name) extern const lmx_algorithm lmx_##name;
#define ADDRESS(name) &lmx_##name,

BUILT_IN(DECLARE)

const lmx_algorithm *const lmx_built_in[] = {BUILT_IN(ADDRESS) NULL};
static const lmx_algorithm *algorithms[MOST_ALGORITHMS + 1] = {BUILT_IN(ADDRESS)};
static const lmx_algorithm *originals[MOST_ALGORITHMS]; /* of those that were added */

const lmx_algorithm *lmx_algorithm_at(int index)
{
    return index >= 0 && index < MOST_ALGORITHMS ? algorithms[index] : NULL;
}

const lmx_algorithm *lmx_registry_find(const char *name, lmx_error *error)
{
    const char *names[MOST_ALGORITHMS + 1] = {0};
    for (int i = 0; algorithms[i]; i++)
        names[i] = algorithms[i]->name;
    for (int i = 0; algorithms[i] && lmx_choice_index(name, names) < 0; i++)
        if (algorithms[i]->aliases && lmx_choice_index(name, algorithms[i]->aliases) >= 0)
            return algorithms[i];
    int index = lmx_choose("algorithm", name, names, error);
    return index < 0 ? NULL : algorithms[index];
}

const lmx_algorithm *lmx_registry_default(lmx_family family)
{
    int index = 0;
    while (algorithms[index] && algorithms[index]->family != family)
        index++;
    return algorithms[index];
}

/* Names stand in specs and scenario lines. */
static bool is_word(const char *name)
{
    return name && *name && strlen(name) <= LONGEST_WORD && !name[strcspn(name, " \t\r\n,#=\"")];
}

static bool is_sound(const lmx_algorithm *algorithm, lmx_error *error)
{
    if (!is_word(algorithm->name))
        return lmx_fail(error, "the descriptor needs a .name of one word");
    if ((unsigned)algorithm->family >= LMX_FAMILIES || (unsigned)algorithm->shape > LMX_RING)
        return lmx_fail(error, "the descriptor's .family or .shape is out of range");
    if (!algorithm->state_size || !algorithm->receive || !algorithm->messages)
        return lmx_fail(error, "the descriptor needs .messages, .state_size and .receive");
    const lmx_family_facts *family = &lmx_families[algorithm->family];
    if (!algorithm->request == family->is_lock || !algorithm->exit != !family->exits ||
        !algorithm->start != !family->starts || !algorithm->work == family->works)
        return lmx_fail(error, "the inputs of the %s family are exactly:%s%s%s%s", family->name,
                        family->is_lock ? " .request" : "", family->exits ? " .exit" : "",
                        family->starts ? " .start" : "", family->works ? " .work" : "");
    if (algorithm->recover && family->exits)
        return lmx_fail(error, "the %s family has no .recover", family->name);
    if ((algorithm->cancel || algorithm->traits & LMX_MAY_REFUSE) && !family->is_lock)
        return lmx_fail(error, "the %s family has no requests to cancel or refuse", family->name);
    if (algorithm->traits & LMX_MANY_HOLDERS && (!family->is_lock || family->exclusive))
        return lmx_fail(error,
                        "in the %s family, no two are inside together; leave out LMX_MANY_HOLDERS",
                        family->name);
    if (family->has_waits && !algorithm->describe)
        return lmx_fail(error, "the %s family needs .describe, to show who waits for whom",
                        family->name);
    if (algorithm->traits & LMX_ALL_START && !algorithm->start)
        return lmx_fail(error, "LMX_ALL_START needs .start");
    if (algorithm->traits & LMX_LOCK_STEP &&
        (!(algorithm->traits & LMX_ALL_START) || family->works))
        return lmx_fail(error, "LMX_LOCK_STEP is for rounds that all start, with LMX_ALL_START");
    bool stamps = algorithm->traits & (LMX_READS_CLOCK | LMX_STAMPS_REQUESTS);
    if (algorithm->traits & LMX_PROMISES_ORDER && !stamps)
        return lmx_fail(error, "LMX_PROMISES_ORDER needs LMX_STAMPS_REQUESTS or LMX_READS_CLOCK");
    for (int type = 0; algorithm->messages[type].name; type++) {
        if (type == MOST_MESSAGE_TYPES || !is_word(algorithm->messages[type].name))
            return lmx_fail(
                error, "give at most %d .messages, each named by one word, and end them with {0}",
                MOST_MESSAGE_TYPES);
        if (algorithm->messages[type].stamped && !stamps)
            return lmx_fail(error, "a .stamped message needs LMX_STAMPS_REQUESTS in .traits");
    }
    return true;
}

/* The layout of a descriptor depends on its version, so no other field is read before this. */
static bool has_this_version(const lmx_algorithm *given, lmx_error *error)
{
    if (given->version >= 1 && given->version < LMX_ALGORITHM_VERSION)
        return lmx_fail(error,
                        "the algorithm was compiled for an older libmutex (version %d of "
                        "libmutex/algorithm.h, and this is %d); compile it again",
                        given->version, LMX_ALGORITHM_VERSION);
    if (given->version != LMX_ALGORITHM_VERSION)
        return lmx_fail(error,
                        "the descriptor's version is %d, and this libmutex needs %d; set "
                        ".version = LMX_ALGORITHM_VERSION, and compile it again",
                        given->version, LMX_ALGORITHM_VERSION);
    return true;
}

const lmx_algorithm *lmx_registry_add(const lmx_algorithm *given, lmx_error *error)
{
    static lmx_algorithm copies[MOST_ALGORITHMS];
    if (!has_this_version(given, error) || !is_sound(given, error))
        return NULL;
    int index = 0;
    while (algorithms[index] && strcasecmp(algorithms[index]->name, given->name) != 0)
        index++;
    if (index == MOST_ALGORITHMS) {
        lmx_error_set(error, "there is room for %d algorithms", MOST_ALGORITHMS);
        return NULL;
    }
    copies[index] = *given;
    /* With this trait the checker skips states. Nothing can test that compiled code deserves it,
     * and a false claim would hide failures, so only the built-in algorithms keep it. */
    copies[index].traits &= ~(unsigned)LMX_COMPARES_STAMPS;
    originals[index] = given;
    return algorithms[index] = &copies[index];
}

bool lmx_registry_has(const lmx_algorithm *given)
{
    for (int i = 0; algorithms[i]; i++)
        if (given == algorithms[i] || given == originals[i])
            return true;
    return false;
}

int lmx_message_type_count(const lmx_algorithm *algorithm)
{
    int count = 0;
    while (algorithm->messages[count].name)
        count++;
    return count;
}
