/* A set of numbers, kept in order. */
#ifndef LMX_IDS_H
#define LMX_IDS_H

#include "base/memory.h"

#include <libmutex/algorithm.h>

typedef LMX_ARRAY(int) lmx_ids;

/* Returns false if any number is then there twice. */
bool lmx_ids_add(lmx_ids *ids, lmx_group more);
/* Its place, or -1. */
int lmx_ids_find(lmx_group ids, int id);
/* `gone` must be in order too. It may point into `ids` itself, but then only at the first
 * number. */
void lmx_ids_remove(lmx_ids *ids, lmx_group gone);

static inline lmx_group lmx_ids_group(const lmx_ids *ids)
{
    return (lmx_group){(int)ids->count, ids->at};
}

#endif
