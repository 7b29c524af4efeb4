/* Allocation that never returns NULL. */
#ifndef LMX_MEMORY_H
#define LMX_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define LMX_LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* Called when memory runs out, and must not return. By default it prints a line and aborts. The
 * array or arena that could not grow is as it was before. */
extern void (*lmx_on_out_of_memory)(void);

/* For work that takes many blocks, and would rather not begin than run out halfway. */
bool lmx_has_memory_for(size_t bytes);

static inline size_t lmx_round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* Zero-filled. */
void *lmx_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *lmx_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* A growing array, which starts as zeros. */
#define LMX_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses): a type */                                 \
        size_t count, room;                                                                        \
    }

void *lmx_make_room(void *items, size_t *room, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#define LMX_RESERVE(array, needed)                                                                 \
    ((needed) > (array).room ? (void)((array).at = lmx_make_room((array).at, &(array).room,        \
                                                                 needed, sizeof(*(array).at)))     \
                             : (void)0)

#define LMX_PUSH(array, ...)                                                                       \
    (LMX_RESERVE(array, (array).count + 1), (array).at[(array).count] = (__VA_ARGS__),             \
     (void)(array).count++)

/* Many small blocks, freed together. */
typedef struct {
    struct lmx_chunk *newest;
    size_t used;
} lmx_arena;

void *lmx_arena_allocate(lmx_arena *arena, size_t count, size_t size);
void *lmx_arena_duplicate(lmx_arena *arena, const void *items, size_t count, size_t size);
char *lmx_arena_copy(lmx_arena *arena, const char *text, size_t length);
/* NULL stays NULL. */
const char *lmx_arena_string(lmx_arena *arena, const char *text);
/* Forgets every block, but keeps some memory for the next. */
void lmx_arena_reset(lmx_arena *arena);
void lmx_arena_free(lmx_arena *arena);

#endif
