/* For a wrapper of a function of the C library. Include it first. */
#ifndef LMX_RECORDER_NEXT_H
#define LMX_RECORDER_NEXT_H

#undef _FORTIFY_SOURCE /* which would define the wrapped functions inline */
#define _GNU_SOURCE    /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include <features.h>
#undef __USE_EXTERN_INLINES /* likewise */
#include <dlfcn.h>
#include <stddef.h>

typedef struct {
    void *_Atomic found;
    const char *name;
} next_slot;

/* The definition that the wrapper hides. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static next_slot slot                                                                      \
            __attribute__((section("next_slots"), aligned(16))) = {NULL, #function};               \
        void *address = slot.found;                                                                \
        if (!address)                                                                              \
            slot.found = address = dlsym(RTLD_NEXT, #function);                                    \
        (__typeof__(&(function)))address;                                                          \
    })

/* Before many forks, each of which would look them up again. */
static inline void next_find_all(void)
{
    /* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
    extern next_slot __start_next_slots[], __stop_next_slots[];
    for (next_slot *slot = __start_next_slots; slot < __stop_next_slots; slot++)
        slot->found = dlsym(RTLD_NEXT, slot->name);
}

#endif
