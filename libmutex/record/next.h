/* For a wrapper of a function of the C library. Include it first. */
#ifndef LMX_RECORD_NEXT_H
#define LMX_RECORD_NEXT_H

#undef _FORTIFY_SOURCE /* which would define the wrapped functions inline */
#define _GNU_SOURCE    /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include <features.h>
#undef __USE_EXTERN_INLINES /* likewise */
#include <dlfcn.h>

/* The definition that the wrapper hides. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        void *next = found;                                                                        \
        if (!next)                                                                                 \
            found = next = dlsym(RTLD_NEXT, #function);                                            \
        (__typeof__(&(function)))next;                                                             \
    })

#endif
