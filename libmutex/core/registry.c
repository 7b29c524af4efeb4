#include "core/registry.h"

enum { MOST_ALGORITHMS = 128 };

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
    X(weighted_lamport)                                                                            \
    X(raymond_k)

#define DECLARE(name) extern const lmx_algorithm lmx_##name;
#define ADDRESS(name) &lmx_##name,

BUILT_IN(DECLARE)

static const lmx_algorithm *algorithms[MOST_ALGORITHMS + 1] = {BUILT_IN(ADDRESS)};

const char *const lmx_family_names[] = {[LMX_MUTEX] = "mutex", [LMX_SEMAPHORE] = "semaphore", NULL};

const lmx_algorithm *lmx_registry_at(int index)
{
    return algorithms[index];
}

const lmx_algorithm *lmx_registry_find(const char *name, lmx_error *error)
{
    const char *names[MOST_ALGORITHMS + 1] = {0};
    for (int i = 0; algorithms[i]; i++)
        names[i] = algorithms[i]->name;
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

int lmx_message_type_count(const lmx_algorithm *algorithm)
{
    int count = 0;
    while (algorithm->messages[count].name)
        count++;
    return count;
}
