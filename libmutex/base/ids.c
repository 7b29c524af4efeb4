#include "base/ids.h"

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

bool lmx_ids_add(lmx_ids *ids, lmx_group more)
{
    if (!more.count)
        return true;
    for (int i = 0; i < more.count; i++)
        LMX_PUSH(*ids, more.ranks[i]);
    qsort(ids->at, ids->count, sizeof *ids->at, by_value);
    for (size_t i = 1; i < ids->count; i++)
        if (ids->at[i] == ids->at[i - 1])
            return false;
    return true;
}

int lmx_ids_find(lmx_group ids, int id)
{
    const int *found =
        ids.count ? bsearch(&id, ids.ranks, (size_t)ids.count, sizeof id, by_value) : NULL;
    return found ? (int)(found - ids.ranks) : -1;
}

void lmx_ids_remove(lmx_ids *ids, lmx_group gone)
{
    size_t kept = 0;
    int next = 0;
    for (size_t i = 0; i < ids->count; i++) {
        if (next < gone.count && gone.ranks[next] == ids->at[i])
            next++;
        else
            ids->at[kept++] = ids->at[i];
    }
    ids->count = kept;
}
