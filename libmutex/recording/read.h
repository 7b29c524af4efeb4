/* Reads the files of `lmx record` as a run. */
#ifndef LMX_RECORDING_READ_H
#define LMX_RECORDING_READ_H

#include "recording/match.h"
#include "recording/tags.h"
#include "trace/json.h"
#include "trace/run.h"

/* `job` starts as zeros; end with recording_free. Errors start with the name. */
bool recording_add(job_recording *job, FILE *in, const char *name, lmx_error *error);
bool recording_add_copy(job_recording *job, const void *bytes, size_t count, lmx_error *error);

/* The options that `lmx record` was given, or NULL. */
const json *recording_options(job_recording *job);

/* Takes about `most_events` from each rank, if that is not 0. The run needs neither the job nor
 * the tags afterwards. */
bool recording_to_run(job_recording *job, tag_names *tags, size_t most_events, lmx_run *run,
                      lmx_error *error);

#endif
