/* Errors as sentences: what was wrong, where, and what to do. */
#ifndef LMX_ERROR_H
#define LMX_ERROR_H

#include <libmutex/algorithm.h>

typedef struct {
    char text[1024];
} lmx_error;

void lmx_error_set(lmx_error *error, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_error_append(lmx_error *error, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_error_prepend(lmx_error *error, const char *format, ...) LMX_PRINTF(2, 3);

/* For `return lmx_fail(error, ...)` in a function that returns whether it worked. */
#define lmx_fail(error, ...) (lmx_error_set(error, __VA_ARGS__), false)

/* The position of `word` among `choices`, ignoring case, or -1. The choices end with NULL. */
int lmx_choice_index(const char *word, const char *const *choices);

/* The choice that `word` is probably a slip for, or NULL. */
const char *lmx_nearest(const char *word, const char *const *choices);

/* Like lmx_choice_index, but on -1 the error names the nearest choice, or lists them. */
int lmx_choose(const char *what, const char *word, const char *const *choices, lmx_error *error);

#endif
