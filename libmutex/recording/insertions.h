/* Events that are put into a run, for what its printed lines mean. */
#ifndef LMX_RECORDING_INSERTIONS_H
#define LMX_RECORDING_INSERTIONS_H

#include "trace/run.h"

/* A new event, and the index of the old one that it goes before. */
typedef struct {
    size_t before, order;
    lmx_event event;
} insertion;

typedef LMX_ARRAY(insertion) insertions;

/* `like` is the event of the same rank that gives it its clock and time. */
lmx_event *insertions_add(insertions *added, const lmx_run *run, size_t before, size_t like,
                          lmx_event_kind kind, int64_t lock);
/* Links the run again. */
void insertions_apply(insertions *added, lmx_run *run);

#endif
