/* A set of byte strings, numbered from 0 in the order that they were added. */
#ifndef LMX_INTERN_H
#define LMX_INTERN_H

#include "base/memory.h"
#include "check/model/index.h"

#include <stdbool.h>
#include <stdint.h>

/* Starts as zeros. */
typedef struct {
    LMX_ARRAY(unsigned char) bytes;
    LMX_ARRAY(uint64_t) ends;
    hash_index index;
} intern_set;

/* The string's number, which equals the former count if it is new. */
uint32_t intern(intern_set *set, const void *bytes, size_t length);
/* Valid until the next is added. `length` may be NULL. */
const unsigned char *interned(const intern_set *set, uint32_t number, size_t *length);
size_t intern_memory(const intern_set *set);
void intern_free(intern_set *set);

#endif
