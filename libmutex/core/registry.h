/* The algorithms that can be named. */
#ifndef LMX_REGISTRY_H
#define LMX_REGISTRY_H

#include "base/error.h"
#include "core/family.h"

/* Ended by NULL. */
extern const lmx_algorithm *const lmx_built_in[];

const lmx_algorithm *lmx_registry_find(const char *name, lmx_error *error);
const lmx_algorithm *lmx_registry_default(lmx_family family);
/* Checks the descriptor, and returns the registry's own copy, or NULL. That hides any earlier
 * algorithm of the same name. */
const lmx_algorithm *lmx_registry_add(const lmx_algorithm *given, lmx_error *error);
bool lmx_registry_has(const lmx_algorithm *given);

int lmx_message_type_count(const lmx_algorithm *algorithm);

#endif
