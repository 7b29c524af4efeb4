/* What a process asks a lock for. */
#ifndef LMX_REQUEST_H
#define LMX_REQUEST_H

#include <libmutex/algorithm.h>

typedef struct {
    int units;
    lmx_mode mode;
    int group;
    bool trying; /* it may be refused */
} lmx_request;

static inline lmx_request lmx_request_of(const lmx_process *self)
{
    return (lmx_request){self->units, self->mode, self->group, self->trying};
}

static inline bool lmx_same_request(lmx_request a, lmx_request b)
{
    return a.units == b.units && a.mode == b.mode && a.group == b.group;
}

#endif
