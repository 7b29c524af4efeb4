#include "core/family.h"

#define LOCK                                                                                       \
    .is_lock = true, .enters = "ENTERS", .exits = "LEAVES",                                        \
    .marks = "? asks   : waits   # inside   = leaves"
#define DECIDING_MARKS "* acts   ! decides   X crashes"

static const char *const commit_results[] = {
    [LMX_DO_ABORT] = "abort", [LMX_DO_COMMIT] = "commit", NULL};
static const char *const termination_results[] = {[LMX_TERMINATED] = "terminated", NULL};
static const char *const deadlock_results[] = {[LMX_DEADLOCKED] = "deadlock", NULL};

const lmx_family_facts lmx_families[LMX_FAMILIES + 1] = {
    [LMX_MUTEX] = {"mutex", LOCK, .exclusive = true},
    [LMX_SEMAPHORE] = {"semaphore", LOCK, .counts_units = true, .units = "units"},
    [LMX_ELECTION] = {"election", .starts = "calls an election", .marks = DECIDING_MARKS},
    [LMX_TERMINATION] = {"termination", .works = true, .announces = true,
                         .starts = "starts computing", .enters = "becomes ACTIVE",
                         .exits = "becomes PASSIVE", .results = termination_results,
                         .marks = "* acts   # active   = turns passive   ! decides"},
    [LMX_AGREEMENT] = {"agreement", .starts = "begins", .values = "propose",
                       .marks = DECIDING_MARKS},
    [LMX_COMMIT] = {"commit", .starts = "begins", .results = commit_results, .values = "vote",
                    .marks = DECIDING_MARKS},
    [LMX_CLOCKS] = {"clocks", .works = true, .marks = "* acts"},
    [LMX_RWLOCK] = {"rwlock", LOCK, .has_modes = true},
    [LMX_ROOM] = {"room", LOCK, .counts_units = true, .has_groups = true, .units = "seats"},
    [LMX_POOL] = {"pool", LOCK, .counts_units = true, .has_items = true, .units = "items"},
    [LMX_DEADLOCK] = {"deadlock", .works = true, .announces = true, .has_waits = true,
                      .sends = "asks", .starts = "starts computing", .enters = "becomes ACTIVE",
                      .exits = "STOPS", .results = deadlock_results,
                      .marks = "* acts   # active   = stops   ! decides"},
    [LMX_TIME] = {"time", .has_time = true, .starts = "begins", .values = "reads",
                  .marks = DECIDING_MARKS},
    [LMX_RANGES] = {"ranges", LOCK, .has_modes = true, .has_ranges = true},
    [LMX_UNKNOWN_FAMILY] = {"unknown", .marks = "* acts"},
};

lmx_family lmx_family_named(const char *name)
{
    int family = 0;
    while (family < LMX_FAMILIES && strcmp(lmx_families[family].name, name) != 0)
        family++;
    return (lmx_family)family;
}

bool lmx_family_allows(lmx_family family, int size, int value, bool is_vector)
{
    int choices = family == LMX_ELECTION ? size : 0;
    while (lmx_families[family].results && lmx_families[family].results[choices])
        choices++;
    return !choices || (!is_vector && value >= 0 && value < choices);
}

bool lmx_conflict(lmx_family family, lmx_request a, lmx_request b)
{
    if (lmx_families[family].has_ranges)
        return lmx_overlap(a.range, b.range) && (a.mode == LMX_WRITE || b.mode == LMX_WRITE);
    return lmx_families[family].exclusive || a.mode == LMX_WRITE || b.mode == LMX_WRITE ||
           a.group != b.group;
}

lmx_admission lmx_admit(lmx_family family, int capacity, const lmx_request *inside, size_t count,
                        lmx_request newcomer)
{
    int64_t units = newcomer.units;
    for (size_t i = 0; i < count; i++) {
        if (lmx_conflict(family, inside[i], newcomer))
            return LMX_CONFLICTS;
        units += inside[i].units;
    }
    return lmx_families[family].counts_units && capacity && units > capacity ? LMX_OVERFULL
                                                                             : LMX_ADMITTED;
}

/* But for ranges, requests that do not conflict with the first do not conflict with each other. */
bool lmx_all_fit(lmx_family family, int capacity, const lmx_request *requests, size_t count)
{
    for (size_t i = 0; i < count && (i == 0 || lmx_families[family].has_ranges); i++)
        if (lmx_admit(family, capacity, requests + i + 1, count - i - 1, requests[i]) !=
            LMX_ADMITTED)
            return false;
    return true;
}
