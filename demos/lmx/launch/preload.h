/* Replaces this process, which is one rank, by the user's program with the recorder in it. */
#ifndef LMX_LAUNCH_PRELOAD_H
#define LMX_LAUNCH_PRELOAD_H

#include "base/error.h"

typedef struct {
    const char *folder;
    const char *stored; /* options, as JSON */
    int64_t seed;       /* -1 for no delays */
    double seconds;     /* after which the rank ends itself; 0 for never */
} recorder_settings;

/* Whether the recorder and the program are there. */
bool preload_is_possible(const char *program, lmx_error *error);
/* It returns only if it fails. */
void preload_run(const char *const *words, const recorder_settings *settings, lmx_error *error);

#endif
