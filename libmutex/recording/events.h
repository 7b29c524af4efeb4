/* From matched calls to events, one rank after another. */
#ifndef LMX_RECORDING_EVENTS_H
#define LMX_RECORDING_EVENTS_H

#include "recording/match.h"
#include "recording/tags.h"
#include "trace/run.h"

/* Stands for the program's own lock until all of libmutex's are known, and it can get an id. */
enum { PROGRAM_LOCK = LMX_NO_LOCK - 1 };

typedef struct {
    const job_recording *job;
    lmx_run *run;
    tag_names *tags;
    int64_t start; /* the time that counts as 0 */
} conversion;

static inline double seconds_at(const conversion *c, int64_t time)
{
    return time > c->start ? (double)(time - c->start) / 1e9 : 0;
}

bool events_add_rank(const conversion *c, int rank, lmx_error *error);

#endif
