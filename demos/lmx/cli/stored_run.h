/* Reads and verifies a folder from LMX_TRACE or `lmx record`, or a file from --format jsonl. */
#ifndef LMX_CLI_STORED_RUN_H
#define LMX_CLI_STORED_RUN_H

#include "cli/judging.h"
#include "recording/read.h"
#include "verify/verify.h"

typedef struct {
    lmx_run run;
    run_verdict verdict;
    /* A pattern has matched nothing, as after an early hang; or else empty. */
    lmx_error unmatched;
    struct site_list {
        const lmx_site **at;
        size_t count;
    } * sites; /* of each rank, by their numbers in its recording; NULL if it is no recording */
    bool lacks_leave, is_surely_wrong, is_only_unmatched;
} stored_run;

/* Takes about `most_events` from each rank, if that is not 0. If it succeeds, the caller frees the
 * run and the verdict. */
bool stored_run_open(stored_run *s, const char *path, const options *given, size_t most_events,
                     lmx_error *error);

/* The same, for a recording that is already in memory. `s` starts as zeros. */
bool stored_run_judge(stored_run *s, job_recording *recording, judging *j, size_t most_events,
                      lmx_error *error);

/* Whether the program hangs, or its locks are in a deadlock, so surely that it may be stopped. */
bool stored_run_is_stuck(const stored_run *s);

#endif
