/* This rank's figures for the locks of one creating call. They outlive the locks.
 *
 * Entries and totals come from each lock's own statistics, as it is freed. So an entry adds only a
 * comparison, and a wait a count. Times are in the locks' own ticks.
 */
#ifndef LMX_REPORT_PROFILE_H
#define LMX_REPORT_PROFILE_H

#include "mpi/report/sites.h"
#include "report/figures.h"

typedef struct lmx_profile {
    struct lmx_profile *next;
    _Atomic int64_t longest_hold; /* threads on the fast path have no mutex */
    int64_t longest_wait;
    double tick; /* in nanoseconds */
    lmx_raw_site site;
    lmx_figures figures;
} lmx_profile;

lmx_profile *lmx_profile_new(void);
void lmx_profile_note_record(lmx_profile *profile, int64_t hold, const void *caller);

/* For these two `profile` may be NULL. The first needs no mutex. */
static inline void lmx_profile_hold(lmx_profile *profile, int64_t hold, const void *caller)
{
    if (profile && hold > atomic_load_explicit(&profile->longest_hold, memory_order_relaxed))
        lmx_profile_note_record(profile, hold, caller);
}

static inline void lmx_profile_wait(lmx_profile *profile, int64_t wait, bool has_entered)
{
    if (!profile)
        return;
    profile->longest_wait = wait > profile->longest_wait ? wait : profile->longest_wait;
    if (has_entered)
        lmx_figures_count_wait(&profile->figures, (int64_t)((double)wait * profile->tick));
}

/* Adds a row for each profile, and forgets them. All their locks must have been freed. */
void lmx_profiles_collect(lmx_report *report);

#endif
