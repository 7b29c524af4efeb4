/* The algorithms that can be named. */
#ifndef LMX_REGISTRY_H
#define LMX_REGISTRY_H

#include "core/error.h"
#include "core/family.h"

const lmx_algorithm *lmx_registry_find(const char *name, lmx_error *error);
const lmx_algorithm *lmx_registry_default(lmx_family family);
/* Checks the descriptor. It then hides any earlier one of the same name. */
bool lmx_registry_add(const lmx_algorithm *algorithm, lmx_error *error);

int lmx_message_type_count(const lmx_algorithm *algorithm);

#endif
