/* Runs a program under limits of time, memory and output. All that it starts ends with it. */
#ifndef LMX_LAUNCH_CONFINED_H
#define LMX_LAUNCH_CONFINED_H

#include "base/error.h"

enum { CONFINED_TOO_SLOW = -1, CONFINED_NOT_STARTED = 127 };

typedef struct {
    double seconds;
    size_t bytes;
    const char *output, *errors; /* files */
} confinement;

/* Returns one of those, or what child_wait does. */
int run_confined(const char *const *words, const confinement *limits);

#endif
