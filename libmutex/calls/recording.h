/* Reads the files of `lmx record` as a run. */
#ifndef LMX_CALLS_RECORDING_H
#define LMX_CALLS_RECORDING_H

#include "calls/match.h"
#include "calls/tags.h"
#include "trace/json.h"
#include "trace/run.h"

/* `job` starts as zeros; end with calls_free. Errors start with the name. */
bool recording_add(job_calls *job, FILE *in, const char *name, lmx_error *error);
bool recording_add_copy(job_calls *job, const void *bytes, size_t count, lmx_error *error);

/* The options that `lmx record` was given, or NULL. */
const json *recording_options(job_calls *job);

/* Takes about `most_events` from each rank, if that is not 0. The run needs neither the job nor
 * the tags afterwards. */
bool recording_to_run(job_calls *job, tag_names *tags, size_t most_events, lmx_run *run,
                      lmx_error *error);

#endif
