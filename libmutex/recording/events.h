/* From matched calls to events, one rank after another. */
#ifndef LMX_RECORDING_EVENTS_H
#define LMX_RECORDING_EVENTS_H

#include "recording/match.h"
#include "recording/tags.h"
#include "trace/run.h"

/* A stand-in for the id of the lock that has the program's own messages. The real id is chosen
 * later, once the ids of all libmutex's locks are known. */
enum { PROGRAM_LOCK = LMX_NO_LOCK - 1 };

typedef struct {
    job_recording *job;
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
