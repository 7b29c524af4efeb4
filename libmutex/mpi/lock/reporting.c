#include "mpi/lock/reporting.h"

#include "mpi/lock/fast.h"
#include "mpi/report/output.h"
#include "mpi/report/profile.h"
#include "mpi/transport/job.h"

#include <stdio.h>

/* In nanoseconds. */
static double tick_of(const lmx_lock *lock)
{
    return lmx_lock_seconds(lock, LMX_SECOND);
}

/* The rate of the cycles is known only once some have passed. */
static double early_tick_of(const lmx_lock *lock)
{
    static bool has_waited;
    if (lmx_lock_set_of(lock)->counts_cycles && !has_waited) {
        has_waited = true;
        lmx_sleep(LMX_MILLISECOND);
    }
    return tick_of(lock);
}

void lmx_reporting_open(lmx_lock_set *const *sets, size_t count)
{
    if (!count || !lmx_report_target())
        return;
    const lmx_set *set = &sets[0]->base;
    lmx_profile *profile = lmx_profile_new();
    lmx_figures *f = &profile->figures;
    *f = (lmx_figures){set->first_id, .locks = set->created_with, .ranks = set->ports.comm->size,
                       .holder = lmx_world_rank()};
    snprintf(f->name, sizeof f->name, "%s",
             set->spec.name[0] ? set->spec.name : LMX_LABEL(sets[0]->locks));
    snprintf(f->kind, sizeof f->kind, "%s", set->kind);
    profile->tick = early_tick_of(sets[0]->locks);
    for (size_t i = 0; i < count; i++)
        sets[i]->profile = profile;
}

void lmx_reporting_close(const lmx_lock *lock)
{
    lmx_profile *profile = lmx_lock_set_of(lock)->profile;
    if (!profile || !(lock->entries || lock->time_waiting))
        return;
    double tick = tick_of(lock);
    lmx_figures_add(&profile->figures, (lmx_member){lmx_index_of(&lock->base), lock->entries,
                                                    (int64_t)((double)lock->time_waiting * tick),
                                                    (int64_t)((double)lock->time_holding * tick)});
    profile->figures.longest_wait = (int64_t)((double)profile->longest_wait * tick);
    profile->figures.longest_hold = (int64_t)((double)profile->longest_hold * tick);
}
