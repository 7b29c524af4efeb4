/* Many runs, on every core, until one does not pass. */
#ifndef LMX_EXPLORING_CAMPAIGN_H
#define LMX_EXPLORING_CAMPAIGN_H

#include "exploring/trial.h"
#include "mpi/transport/clock.h"

typedef struct {
    int64_t first_seed, most_runs;
    lmx_nanoseconds deadline; /* LMX_NEVER if only the runs count */
    int cores;
    bool has_input; /* or else it ends after the calm run, if that has wanted some */
    void (*show_progress)(int64_t runs);       /* may be NULL */
    void (*show_slow_loop)(const char *place); /* likewise */

    bool is_endless;
    int64_t runs, schedules, unmatched;
    /* The run to show. It is the lowest seed that did not pass, where 0 is the run with no delays.
     * If none failed, it is the first that passed. */
    int64_t seed;
    trial_result result;
} campaign;

/* Seed 0 has no delays. It is always run first, and the delays of the others are fitted to what the
 * program does in it. The caller has set the rest of the plan. */
void campaign_run(campaign *c, trial *t);

/* Sets the plan to that of the run with this seed, with all of its delays. */
void campaign_choose(trial *t, int64_t seed);

/* Leaves out every delay of the latest run that its failure does not need, as far as a budget goes.
 * The smaller run is then the latest. */
trial_result campaign_shrink(trial *t);

/* Whether a run hangs if no send is buffered. */
bool campaign_needs_buffering(const campaign *c, trial *t);

#endif
