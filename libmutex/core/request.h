/* What a process asks a lock for. */
#ifndef LMX_REQUEST_H
#define LMX_REQUEST_H

#include <libmutex/algorithm.h>

typedef struct {
    int units;
    lmx_mode mode;
    int group;
    bool trying; /* it may be refused */
    bool urgent; /* these two are as in lmx_process */
    lmx_range range;
} lmx_request;

static inline lmx_request lmx_request_of(const lmx_process *self)
{
    return (lmx_request){self->units,  self->mode,   self->group,
                         self->trying, self->urgent, self->range};
}

static inline bool lmx_same_request(lmx_request a, lmx_request b)
{
    return a.units == b.units && a.mode == b.mode && a.group == b.group &&
           a.range.first == b.range.first && a.range.last == b.range.last;
}

/* The few ranges that checks and random runs choose from: two apart, and one over both. */
enum { LMX_SAMPLE_RANGES = 3 };

static inline lmx_range lmx_sample_range(int which)
{
    return (lmx_range){which == 1 ? LMX_STRIPE : 0, which ? LMX_STRIPE : 0};
}

#endif
