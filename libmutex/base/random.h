/* SplitMix64, so that a seed gives the same run on every machine. */
#ifndef LMX_RANDOM_H
#define LMX_RANDOM_H

#include <stdint.h>
#include <string.h>

static inline uint64_t lmx_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Takes one more word into a hash. Two different words never give the same result. */
static inline uint64_t lmx_stir(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
}

static inline uint64_t lmx_hash(const void *data, size_t length, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t hash = seed + length, word;
    for (; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = lmx_stir(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *bytes++;
    return lmx_scramble(lmx_scramble(hash) ^ word);
}

/* From 0 to bound - 1. */
static inline int lmx_random(uint64_t *seed, int bound)
{
    *seed += 0x9e3779b97f4a7c15U;
    return (int)(lmx_scramble(*seed) % (uint64_t)bound);
}

#endif
