/* The report of LMX_REPORT, worked out from a trace. */
#ifndef LMX_RENDER_LOCK_COSTS_H
#define LMX_RENDER_LOCK_COSTS_H

#include "report/figures.h"
#include "trace/run.h"

/* One wait or hold, in seconds. */
typedef struct {
    const lmx_lock_info *lock;
    int rank;
    bool is_hold;
    double from, to;
} cost_span;

typedef LMX_ARRAY(cost_span) cost_spans;

/* The id of the row that has this lock. */
static inline int64_t lock_costs_row(const lmx_lock_info *lock)
{
    return lock->id - lock->index;
}

/* Gives a settled report, with no rows unless this is a trace of the library's locks. What a rank
 * has not finished lasts until the end of the trace. `spans` may be NULL. Returns a caveat for the
 * reader, or NULL. */
const char *lock_costs_find(const lmx_run *run, lmx_report *report, cost_spans *spans);

/* Adds `,"costs":{...}` for the page, if there are any. */
void lock_costs_add_json(lmx_text *out, const lmx_run *run);

#endif
