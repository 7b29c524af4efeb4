/* An extended regular expression on UTF-8 text, in which \d and \w work too. */
#ifndef LMX_RECORDING_PATTERN_H
#define LMX_RECORDING_PATTERN_H

#include "base/error.h"

#include <regex.h>

enum { PATTERN_MOST_CAPTURES = 9 };

typedef struct {
    const char *source; /* NULL for a pattern that was not given, and matches nothing */
    regex_t compiled;
} pattern;

/* The source must outlive it. The error is only the cause. */
bool pattern_compile(pattern *p, const char *source, lmx_error *error);
/* `captures` is NULL, or has room for PATTERN_MOST_CAPTURES + 1. */
bool pattern_matches(const pattern *p, const char *line, regmatch_t *captures);
void pattern_free(pattern *p);

#endif
