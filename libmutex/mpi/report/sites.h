/* Where the program has taken a lock.
 *
 * Each entry keeps only its caller, which is a return address. That may be in a binding. So a hold
 * that is the longest yet also keeps the stack of its release.
 */
#ifndef LMX_REPORT_SITES_H
#define LMX_REPORT_SITES_H

#include "base/text.h"
#include "mpi/call/thread.h"

#include <stdatomic.h>

extern atomic_bool lmx_wants_callers;
/* Set by a binding that gives each caller itself, as a text such as "main.py:7". */
extern bool lmx_callers_are_names;

/* Opens each public function that takes a lock. */
#define LMX_NOTE_CALLER()                                                                          \
    (atomic_load_explicit(&lmx_wants_callers, memory_order_relaxed)                                \
         ? (void)(lmx_this_thread.caller = __builtin_return_address(0))                            \
         : (void)0)

/* For the fast path, which has no lmx_call_end to forget it. */
static inline const void *lmx_take_caller(lmx_thread *thread)
{
    const void *caller = thread->caller;
    thread->caller = NULL;
    return caller;
}

enum { LMX_SITE_FRAMES = 16 };

typedef struct {
    const void *caller;
    int count;
    void *frames[LMX_SITE_FRAMES];
    char name[128];
} lmx_raw_site;

void lmx_sites_prepare(void);
/* In the call that releases. `caller` may be NULL. */
void lmx_site_capture(lmx_raw_site *site, const void *caller);
/* Adds a text that means the same in another process. */
void lmx_site_describe(const lmx_raw_site *site, lmx_text *text);
/* Turns that text into such as "main.c:88". It runs a program, and takes milliseconds. */
void lmx_site_resolve(lmx_text *text);

#endif
