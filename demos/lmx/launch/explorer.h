/* A process that runs the user's program under the scheduler, once for each plan. */
#ifndef LMX_LAUNCH_EXPLORER_H
#define LMX_LAUNCH_EXPLORER_H

#include "base/error.h"
#include "explore/world/plan.h"

typedef struct {
    explore_exchange *shared;
    int process, socket;
    bool is_ready;
} explorer;

/* `input` is a file for rank 0 to read. The process, and all that it starts, ends with this one. */
bool explorer_open(explorer *e, const char *const *words, int size, int input, lmx_error *error);
/* Runs e->shared->plan. `meanwhile`, if given, is called ten times a second, and says whether to go
 * on. */
bool explorer_run(explorer *e, bool (*meanwhile)(explorer *), lmx_error *error);
void explorer_close(explorer *e);

/* The cores that this process may use. A run is twice as quick if it keeps to one. */
int explorer_cores(void);
void explorer_keep_to_core(int which);

#endif
