#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 20, ALIGNMENT = sizeof(uint64_t) };

struct lmx_chunk {
    struct lmx_chunk *older;
    size_t size;
    uint64_t bytes[];
};

static void give_up(void)
{
    fputs("libmutex: out of memory\n", stderr);
}

void (*lmx_on_out_of_memory)(void) = give_up;

static void *or_give_up(void *block)
{
    if (block)
        return block;
    lmx_on_out_of_memory();
    abort();
}

void *lmx_allocate(size_t count, size_t size)
{
    return or_give_up(calloc(count ? count : 1, size ? size : 1));
}

void *lmx_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(count, size, &bytes);
    return or_give_up(overflows ? NULL : realloc(block, bytes ? bytes : 1));
}

bool lmx_has_memory_for(size_t bytes)
{
    void *volatile block = malloc(bytes); /* or the compiler would leave both calls out */
    bool fits = block;
    free(block);
    return fits;
}

void *lmx_make_room(void *items, size_t *room, size_t needed, size_t size)
{
    size_t wanted = needed > 2 * *room ? needed : 2 * *room;
    items = lmx_resize(items, wanted, size);
    *room = wanted;
    return items;
}

void *lmx_arena_allocate(lmx_arena *arena, size_t count, size_t size)
{
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct lmx_chunk *chunk = arena->newest;
    if (!chunk || arena->used + bytes > chunk->size) {
        size_t usual = !chunk                        ? FIRST_CHUNK
                       : chunk->size < LARGEST_CHUNK ? 2 * chunk->size
                                                     : LARGEST_CHUNK;
        size_t room = bytes > usual ? bytes : usual;
        chunk = lmx_resize(NULL, 1, sizeof *chunk + room);
        chunk->older = arena->newest;
        chunk->size = room;
        *arena = (lmx_arena){chunk, 0};
    }
    char *block = (char *)chunk->bytes + arena->used;
    arena->used += bytes;
    return memset(block, 0, bytes);
}

void *lmx_arena_duplicate(lmx_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = lmx_arena_allocate(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *lmx_arena_copy(lmx_arena *arena, const char *text, size_t length)
{
    return memcpy(lmx_arena_allocate(arena, length + 1, 1), text, length);
}

const char *lmx_arena_string(lmx_arena *arena, const char *text)
{
    return text ? lmx_arena_copy(arena, text, strlen(text)) : NULL;
}

void lmx_arena_reset(lmx_arena *arena)
{
    while (arena->newest && arena->newest->older) {
        struct lmx_chunk *older = arena->newest->older;
        arena->newest->older = older->older;
        free(older);
    }
    arena->used = 0;
}

void lmx_arena_free(lmx_arena *arena)
{
    lmx_arena_reset(arena);
    free(arena->newest);
    arena->newest = NULL;
}
