/* The checker's hash table. It stores no keys: its user keeps those in an array, numbered from 0,
 * and the index finds a key's number from its hash.
 *
 * Each slot holds 32 bits of a key's hash, and one more than its number; 0 is an empty slot. The
 * hash bits rule out most wrong keys without reading them, and let the table grow by itself. If a
 * slot is taken, the next one is tried.
 */
#ifndef LMX_INDEX_H
#define LMX_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as zeros. */
typedef struct {
    uint64_t *slots;
    size_t slot_count; /* a power of 2 */
} hash_index;

/* Whether the user's key of this number is the one that is wanted. */
typedef bool key_test(const void *wanted, uint32_t number);

void index_grow(hash_index *index, size_t keys);
void index_free(hash_index *index);

/* Makes room for so many keys in all. Nothing else here allocates. */
static inline void index_reserve(hash_index *index, size_t keys)
{
    if (4 * keys > 3 * index->slot_count)
        index_grow(index, keys);
}

/* The slot that has the wanted key, or else the empty slot where it belongs. Some room must have
 * been reserved. This is inline so that the compiler puts `is_wanted` into the loop. */
static inline uint64_t *index_slot(const hash_index *index, uint32_t hash, key_test *is_wanted,
                                   const void *wanted)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot || (*slot >> 32 == hash && is_wanted(wanted, (uint32_t)*slot - 1)))
            return slot;
    }
}

/* The number of the key in a slot that is not empty. */
static inline uint32_t slot_number(const uint64_t *slot)
{
    return (uint32_t)*slot - 1;
}

static inline void slot_fill(uint64_t *slot, uint32_t hash, size_t number)
{
    *slot = (uint64_t)hash << 32 | (number + 1);
}

static inline size_t index_memory(const hash_index *index)
{
    return index->slot_count * sizeof *index->slots;
}

#endif
