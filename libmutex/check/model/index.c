#include "check/model/index.h"

#include "base/memory.h"

enum { FIRST_SLOTS = 16 };

static bool never(const void *wanted, uint32_t number)
{
    return false;
}

void index_grow(hash_index *index, size_t keys)
{
    hash_index larger = {.slot_count = FIRST_SLOTS};
    while (4 * keys > 3 * larger.slot_count)
        larger.slot_count *= 2;
    larger.slots = lmx_allocate(larger.slot_count, sizeof *larger.slots);
    /* The keys all differ, so each just needs an empty slot. */
    for (size_t i = 0; i < index->slot_count; i++)
        if (index->slots[i])
            *index_slot(&larger, (uint32_t)(index->slots[i] >> 32), never, NULL) = index->slots[i];
    free(index->slots);
    *index = larger;
}

void index_free(hash_index *index)
{
    free(index->slots);
    *index = (hash_index){0};
}
