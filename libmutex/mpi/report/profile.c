#include "mpi/report/profile.h"

#include <pthread.h>

static lmx_profile *profiles;

lmx_profile *lmx_profile_new(void)
{
    lmx_profile *profile = lmx_allocate(1, sizeof *profile);
    if (!profiles)
        lmx_sites_prepare();
    profile->next = profiles;
    profile->longest_hold = -1;
    return profiles = profile;
}

void lmx_profile_note_record(lmx_profile *profile, int64_t hold, const void *caller)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    lmx_raw_site site = {0};
    lmx_site_capture(&site, caller);
    pthread_mutex_lock(&mutex);
    if (hold > profile->longest_hold) {
        profile->longest_hold = hold;
        profile->site = site;
    }
    pthread_mutex_unlock(&mutex);
}

void lmx_profiles_collect(lmx_report *report)
{
    for (lmx_profile *profile; (profile = profiles); free(profile)) {
        profiles = profile->next;
        lmx_site_describe(&profile->site, &profile->figures.site);
        LMX_PUSH(*report, profile->figures);
    }
}
