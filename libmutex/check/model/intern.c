#include "check/model/intern.h"

#include "base/random.h"

enum { FIRST_SLOTS = 1024 };

const unsigned char *interned(const intern_set *set, uint32_t number, size_t *length)
{
    uint64_t start = number ? set->ends.at[number - 1] : 0;
    if (length)
        *length = (size_t)(set->ends.at[number] - start);
    return set->bytes.at + start;
}

static void grow(intern_set *set)
{
    size_t count = set->slot_count ? 2 * set->slot_count : FIRST_SLOTS;
    uint64_t *slots = lmx_allocate(count, sizeof *slots);
    for (size_t old = 0; old < set->slot_count; old++) {
        size_t slot = (size_t)(set->slots[old] >> 32) & (count - 1);
        while (set->slots[old] && slots[slot])
            slot = (slot + 1) & (count - 1);
        if (set->slots[old])
            slots[slot] = set->slots[old];
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = count;
}

uint32_t intern(intern_set *set, const void *bytes, size_t length)
{
    if (4 * set->ends.count >= 3 * set->slot_count)
        grow(set);
    uint64_t hash = lmx_hash(bytes, length, 0) >> 32;
    size_t mask = set->slot_count - 1, slot = (size_t)hash & mask, known_length;
    for (; set->slots[slot]; slot = (slot + 1) & mask) {
        if (set->slots[slot] >> 32 != hash)
            continue;
        uint32_t number = (uint32_t)set->slots[slot] - 1;
        const unsigned char *known = interned(set, number, &known_length);
        if (known_length == length && memcmp(known, bytes, length) == 0)
            return number;
    }
    LMX_RESERVE(set->bytes, set->bytes.count + length);
    memcpy(set->bytes.at + set->bytes.count, bytes, length);
    set->bytes.count += length;
    LMX_PUSH(set->ends, set->bytes.count);
    set->slots[slot] = hash << 32 | set->ends.count;
    return (uint32_t)set->ends.count - 1;
}

size_t intern_memory(const intern_set *set)
{
    return set->bytes.count + (set->ends.count + set->slot_count) * sizeof(uint64_t);
}

void intern_free(intern_set *set)
{
    free(set->bytes.at);
    free(set->ends.at);
    free(set->slots);
    *set = (intern_set){0};
}
