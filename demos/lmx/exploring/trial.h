/* One run of the user's program under the scheduler, and its verdict. */
#ifndef LMX_EXPLORING_TRIAL_H
#define LMX_EXPLORING_TRIAL_H

#include "cli/judging.h"
#include "cli/stored_run.h"
#include "launch/explorer.h"

/* In messages and lines. A program that goes on for longer is taken never to end. */
enum { TRIAL_LONG_RUN = 50000 };

typedef enum {
    TRIAL_PASSED,
    TRIAL_UNMATCHED, /* a pattern has matched nothing, so it has checked nothing */
    TRIAL_FAILED,
    TRIAL_DOUBTFUL,
    TRIAL_REFUSED, /* the patterns make no sense of it */
    TRIAL_BROKEN,  /* it could not be run, or lmx was interrupted */
} trial_result;

typedef struct {
    const char *const *program;
    int size;
    int input; /* a file with all that rank 0 can read */
    judging judging;
    bool (*meanwhile)(explorer *);
    explorer explorer;

    /* Of the latest run. */
    unsigned failures;     /* a bit for each way in which it has failed */
    size_t fewest_entries; /* among the ranks that entered */
    bool has_late_entry;   /* in the last third of its events */
    int64_t event_limit;
    lmx_error error;
} trial;

static inline explore_plan *trial_plan(const trial *t)
{
    return &t->explorer.shared->plan;
}

static inline const explore_outcome *trial_outcome(const trial *t)
{
    return &t->explorer.shared->outcome;
}

bool trial_open(trial *t);
trial_result trial_run(trial *t);
/* The latest run again, with the site of each call in the program. */
trial_result trial_show(trial *t, bool shows_output);
/* The latest run, as `lmx record` would have stored it with these options. */
bool trial_save(const trial *t, const char *folder, const char *stored_options, lmx_error *error);

#endif
