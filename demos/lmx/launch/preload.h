/* Replaces this process by the user's program, with one of our libraries in it. */
#ifndef LMX_LAUNCH_PRELOAD_H
#define LMX_LAUNCH_PRELOAD_H

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *folder;
    const char *stored; /* options, as JSON */
    int64_t seed;       /* -1 for no delays */
    double seconds;     /* after which the rank ends itself; 0 for never */
} recorder_settings;

#define PRELOAD_RECORDER "libmutex-record.so"
#define PRELOAD_EXPLORER "libmutex-explore.so"

/* Whether the library and the program are there. */
bool preload_is_possible(const char *library, const char *program, lmx_error *error);
void preload_tell_recorder(const recorder_settings *settings);
/* It returns only if it fails. */
void preload_run(const char *library, const char *const *words, lmx_error *error);

/* As mpirun does, it looks in the current folder after PATH. */
bool program_find(const char *name, lmx_text *path, lmx_error *error);

#endif
