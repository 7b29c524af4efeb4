/* One thread's request for a lock, from asking until it has left. */
#ifndef LMX_THREAD_REQUEST_H
#define LMX_THREAD_REQUEST_H

#include "base/ids.h"
#include "core/request.h"
#include "mpi/lock/thread.h"
#include "mpi/transport/clock.h"

typedef struct {
    lmx_thread_id thread;
    lmx_request request;   /* once it is inside, with the units that it still has */
    lmx_nanoseconds since; /* when it asked, or went in */
    lmx_ids items;         /* that it has of a pool */
    int news;              /* what it was told as it went in, such as LMX_OWNER_DIED */
    int news_for_next;     /* what the next holder must be told, or LMX_OK */
    bool bails_out;        /* it leaves with its work undone, so its writes do not count */
    bool was_cancelled;    /* it holds the lock only for the sake of its clean-up handlers */
} lmx_thread_request;

#endif
