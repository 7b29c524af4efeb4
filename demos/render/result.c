#include "render/result.h"

#include "verify/decisions/outcome.h"

enum { MOST_NAMED = 12, MOST_CAMPS = 4 };

static bool is_undecided(const outcome *o, int rank, int unused)
{
    return standing_is_correct(&o->of[rank]) && !o->of[rank].count;
}

static bool sides_with(const outcome *o, int rank, int other)
{
    return outcome_counts(o, rank) &&
           standing_has_decided(&o->of[rank], o->of[other].decision, o->of[other].count);
}

typedef bool rank_test(const outcome *o, int rank, int other);

static int count_ranks(const outcome *o, rank_test *test, int other)
{
    int count = 0;
    for (int rank = 0; rank < o->size; rank++)
        count += test(o, rank, other);
    return count;
}

/* "A, B and C" */
static void tell_ranks(const outcome *o, rank_test *test, int other)
{
    int count = count_ranks(o, test, other);
    for (int rank = 0, told = 0; rank < o->size && told < MOST_NAMED; rank++)
        if (test(o, rank, other))
            TELL(o, "%s%s", !told++ ? "" : told == count ? " and " : ", ", o->names[rank]);
    if (count > MOST_NAMED)
        TELL(o, " and %d more", count - MOST_NAMED);
}

/* Whether it is the first to have its decision. */
static bool leads_a_camp(const outcome *o, int rank, int unused)
{
    int first = 0;
    while (first < rank && !sides_with(o, first, rank))
        first++;
    return first == rank && outcome_counts(o, rank);
}

static void tell_camps(const outcome *o)
{
    int camps = count_ranks(o, leads_a_camp, 0), undecided = count_ranks(o, is_undecided, 0);
    TELL(o, "%s", camps > 1 ? "they disagree: " : camps ? "" : "nobody has decided");
    for (int rank = 0, told = 0; rank < o->size && told < MOST_CAMPS; rank++) {
        if (!leads_a_camp(o, rank, 0))
            continue;
        TELL(o, "%s", told++ ? "; " : "");
        if (camps == 1 && !undecided && o->family == LMX_ELECTION) {
            TELL(o, "%s is the leader", o->names[o->of[rank].decision[0]]);
            return;
        }
        int count = count_ranks(o, sides_with, rank);
        if (count == o->size && count > 1)
            TELL(o, "all");
        else
            tell_ranks(o, sides_with, rank);
        TELL(o, " %s decided on ", count > 1 ? "have" : "has");
        outcome_tell_decision(o, rank);
    }
    TELL(o, "%s", camps > MOST_CAMPS ? "; and others on more" : "");
    if (!camps || !undecided)
        return;
    TELL(o, ", and ");
    tell_ranks(o, is_undecided, 0);
    TELL(o, " %s not", undecided > 1 ? "have" : "has");
}

static bool has_announced(const outcome *o, int rank, int unused)
{
    return o->of[rank].count;
}

static void tell_announcement(const outcome *o, const finding *deadlock)
{
    int count = count_ranks(o, has_announced, 0);
    tell_ranks(o, has_announced, 0);
    TELL(o, "%s announced %s",
         count > 1 ? " have"
         : count   ? " has"
                   : "nobody has",
         lmx_families[o->family].has_waits ? "a deadlock" : "that all work has ended");
    if (!deadlock)
        return;
    TELL(o, count ? ": " : ", but there is one: ");
    for (int i = 0; i < deadlock->cycle.count; i++)
        TELL(o, "%s → ", o->names[deadlock->cycle.ranks[i]]);
    TELL(o, "%s", o->names[deadlock->cycle.ranks[0]]);
}

static void tell_moves(const outcome *o)
{
    int count = 0;
    for (int rank = 0; rank < o->size; rank++)
        if (o->of[rank].count && count++ < MOST_NAMED)
            TELL(o, "%s%s by %+lld", count > 1 ? ", " : "the clocks have moved: ", o->names[rank],
                 (long long)o->of[rank].decision[0] - o->of[rank].value);
    TELL(o, "%s", count > MOST_NAMED ? ", and more" : count ? "" : "no clock has moved");
}

void result_tell(lmx_text *out, const lmx_run *run, const lmx_lock_info *info,
                 const lock_verdict *lock)
{
    outcome o = {lmx_family_named(info->family), run->size, .names = run->names,
                 .of = lock->standings, .text = out};
    if (!lock->standings)
        return;
    if (lmx_families[o.family].has_time)
        tell_moves(&o);
    else if (lmx_families[o.family].announces)
        tell_announcement(&o, verdict_cycle(lock));
    else
        tell_camps(&o);
}
