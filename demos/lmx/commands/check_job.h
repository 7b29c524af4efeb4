/* What lmx check shares with its report. */
#ifndef LMX_CHECK_JOB_H
#define LMX_CHECK_JOB_H

#include "check/search/search.h"
#include "core/registry.h"
#include "formats/output.h"

typedef struct {
    const options *options;
    output output;
    scenario scenario;
    lmx_algorithm algorithm; /* the scenario's, with the promises that it is held to */
    model model;
    search search;
    int as_json, way;
    int64_t seed;
    int64_t runs; /* 0 for an exhaustive search */
    size_t most_memory;
    double most_seconds, started, seconds, last_shown;
    const char *ran_out; /* the option whose budget is spent, or NULL */

    scenario plain_run; /* that a plug-in is given first */
    bool breaks_rules;
    lmx_text counterexample, explanation;
    size_t counterexample_steps;
} check_job;

void check_report(const check_job *job);

#endif
