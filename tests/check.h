/* The assertion of the tests written in C. */
#ifndef LMX_CHECK_H
#define LMX_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s failed: ", __FILE__, __LINE__, #condition);                 \
            fprintf(stderr, __VA_ARGS__);                                                          \
            fputc('\n', stderr);                                                                   \
            _Exit(1);                                                                              \
        }                                                                                          \
    } while (0)

#define CHECK_EQUAL(found, wanted)                                                                 \
    do {                                                                                           \
        long long found_value = (long long)(found), wanted_value = (long long)(wanted);            \
        CHECK(found_value == wanted_value, "%s is %lld, not %lld", #found, found_value,            \
              wanted_value);                                                                       \
    } while (0)

#endif
