#include "check/model/intern.h"

#include "base/random.h"

typedef struct {
    const intern_set *set;
    const void *bytes;
    size_t length;
} wanted_string;

const unsigned char *interned(const intern_set *set, uint32_t number, size_t *length)
{
    uint64_t start = number ? set->ends.at[number - 1] : 0;
    if (length)
        *length = (size_t)(set->ends.at[number] - start);
    return set->bytes.at + start;
}

static bool is_string(const void *key, uint32_t number)
{
    const wanted_string *wanted = key;
    size_t length;
    const unsigned char *known = interned(wanted->set, number, &length);
    return length == wanted->length && memcmp(known, wanted->bytes, length) == 0;
}

uint32_t intern(intern_set *set, const void *bytes, size_t length)
{
    index_reserve(&set->index, set->ends.count + 1);
    uint32_t hash = (uint32_t)(lmx_hash(bytes, length, 0) >> 32);
    uint64_t *slot = index_slot(&set->index, hash, is_string, &(wanted_string){set, bytes, length});
    if (*slot)
        return slot_number(slot);
    LMX_RESERVE(set->bytes, set->bytes.count + length);
    memcpy(set->bytes.at + set->bytes.count, bytes, length);
    set->bytes.count += length;
    LMX_PUSH(set->ends, set->bytes.count);
    slot_fill(slot, hash, set->ends.count - 1);
    return slot_number(slot);
}

size_t intern_memory(const intern_set *set)
{
    return set->bytes.count + set->ends.count * sizeof(uint64_t) + index_memory(&set->index);
}

void intern_free(intern_set *set)
{
    free(set->bytes.at);
    free(set->ends.at);
    index_free(&set->index);
    *set = (intern_set){0};
}
