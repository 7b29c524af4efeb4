#include "mpi/lock/settings.h"

#include "core/family.h"
#include "layout/quorums.h"
#include "mpi/transport/channel.h"
#include "mpi/transport/job.h"

static bool parse_spec(lmx_spec *spec, const char *text, lmx_family family, lmx_error *error)
{
    const char *preferred = family == LMX_MUTEX ? lmx_environment("LMX_ALGORITHM") : NULL;
    if (!lmx_spec_parse_for(family, spec, text, preferred, error)) {
        lmx_error ignored;
        if (preferred && lmx_spec_parse_for(family, spec, text, NULL, &ignored))
            lmx_error_prepend(error, "LMX_ALGORITHM: ");
        return false;
    }
    const char *progress = lmx_environment("LMX_PROGRESS");
    if (spec->progress == LMX_UNSET)
        spec->progress = progress
                             ? lmx_choose("LMX_PROGRESS value", progress, lmx_progress_names, error)
                             : LMX_PROGRESS_THREAD;
    if (spec->layout == LMX_UNSET)
        spec->layout = spec->survive ? LMX_LAYOUT_RANK : LMX_LAYOUT_HARDWARE;
    return spec->progress != LMX_UNSET;
}

static bool check_spec(lmx_spec *spec, lmx_family family, int units, int size, lmx_error *error)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    if (spec->way == LMX_BY_COHORT && family != LMX_MUTEX)
        return lmx_fail(error, LMX_COHORT
                        " is only for mutexes; leave it out, and the lock picks its way");
    if (algorithm->family != family)
        return lmx_fail(error, "%s is no %s algorithm; \"lmx list\" names those", algorithm->name,
                        lmx_families[family].name);
    for (int i = 0; i < LMX_MAX_OPTIONS; i++) {
        const lmx_option *option = &algorithm->options[i];
        if (option->flawed && spec->options[i])
            return lmx_fail(error,
                            "%s=%s is flawed on purpose, for teaching; run it with lmx, or leave "
                            "the option out",
                            option->name, option->choices[spec->options[i]]);
    }
    if (spec->units != LMX_UNSET && spec->units != units)
        return lmx_fail(error, "the spec says %s=%d, but the argument is %d",
                        lmx_families[family].units, spec->units, units);
    spec->units = units;
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE && size > LMX_MOST_COLLECTIVE_RANKS)
        return lmx_fail(error, "broadcast=collective is for at most %d ranks; leave it out",
                        LMX_MOST_COLLECTIVE_RANKS);
    return lmx_quorums_fit(spec->quorums, size, error);
}

/* This is checked on one node too, so that a program does not first fail on a cluster. */
static bool suits_nodes(const lmx_spec *spec, lmx_error *error)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    const char *why = algorithm->family != LMX_MUTEX ? "is no mutex algorithm"
                      : algorithm->traits & LMX_NEEDS_FIFO
                          ? "needs FIFO channels, and a node's messages go through any of its ranks"
                      : algorithm->timer ? "needs a timer, and a node has none"
                                         : NULL;
    if (spec->broadcast)
        return lmx_fail(error, LMX_COHORT " has no broadcast=collective; leave it out");
    return !why || lmx_fail(error, LMX_COHORT " cannot run %s, which %s", algorithm->name, why);
}

static bool check_placing(const lmx_spec *spec, int size, lmx_error *error)
{
    if (spec->first >= size)
        return lmx_fail(error, "the spec says first=%d, but the ranks are 0 to %d", spec->first,
                        size - 1);
    return spec->way != LMX_BY_COHORT || suits_nodes(spec, error);
}

bool lmx_settle_spec(lmx_spec *spec, const char *text, lmx_family family, int units, int size,
                     lmx_error *error)
{
    return parse_spec(spec, text ? text : "", family, error) &&
           check_spec(spec, family, units, size, error) && check_placing(spec, size, error);
}
