#include "verify/decisions/outcome.h"

enum { MOST_NAMED = 12 };

void outcome_tell_decision(const outcome *o, int rank)
{
    const standing *s = &o->of[rank];
    const char *const *words = lmx_families[o->family].results;
    if (!s->count)
        TELL(o, "nothing");
    else if (words)
        TELL(o, "%s", words[s->decision[0]]);
    else if (o->family == LMX_ELECTION)
        TELL(o, "leader %s", o->names[s->decision[0]]);
    else
        for (int i = 0; i < s->count; i++)
            TELL(o, "%s%d", i ? " " : "", s->decision[i]);
}

static void tell_who_decided(const outcome *o, int rank)
{
    TELL(o, "%s decided ", o->names[rank]);
    outcome_tell_decision(o, rank);
}

bool outcome_counts(const outcome *o, int rank)
{
    bool is_final = o->family == LMX_COMMIT || lmx_families[o->family].announces;
    return o->of[rank].count && (is_final || standing_is_correct(&o->of[rank]));
}

static bool agrees(const outcome *o)
{
    int first = LMX_NOBODY, deciders = 0;
    bool left_out = false;
    for (int rank = 0; rank < o->size; rank++) {
        const standing *s = &o->of[rank];
        left_out |= s->count && !outcome_counts(o, rank);
        if (!outcome_counts(o, rank))
            continue;
        first = deciders++ ? first : rank;
        if (s->wavered) {
            TELL(o, "%s changed its decision", o->names[rank]);
            return false;
        }
        if (!standing_has_decided(&o->of[first], s->decision, s->count)) {
            tell_who_decided(o, first);
            TELL(o, ", but ");
            tell_who_decided(o, rank);
            return false;
        }
    }
    if (deciders > 1) {
        TELL(o, "%d %sprocesses decided, all ", deciders, left_out ? "correct " : "");
        outcome_tell_decision(o, first);
    } else if (deciders) {
        tell_who_decided(o, first);
    } else {
        TELL(o, "nobody decided");
    }
    return true;
}

static int first_with_value(const outcome *o, int value)
{
    for (int rank = 0; rank < o->size; rank++)
        if (o->of[rank].value == value)
            return rank;
    return LMX_NOBODY;
}

/* The process whose standing contradicts a decision, or LMX_NOBODY; `why` completes "but P1 ...".
 */
static int objector(const outcome *o, const standing *s, const char **why)
{
    int decision = s->decision[0], rank = o->size - 1;
    if (o->family == LMX_ELECTION) {
        while (o->of[rank].crashed)
            rank--;
        *why = o->of[decision].crashed
                   ? "is the highest since that one crashed, and no new election has said so"
                   : "is the highest live process";
        return decision == rank ? LMX_NOBODY : rank;
    }
    if (o->family == LMX_COMMIT) {
        *why = "voted no";
        return decision == LMX_DO_COMMIT ? first_with_value(o, 0) : LMX_NOBODY;
    }
    *why = "is correct, and proposed";
    for (rank = 0; rank < o->size; rank++) {
        bool binding = standing_is_correct(&o->of[rank]) && (s->count > 1 || rank == o->commander);
        if (binding && s->decision[s->count > 1 ? rank : 0] != o->of[rank].value)
            return rank;
    }
    return LMX_NOBODY;
}

/* A decision can be invalid although no process contradicts it, as an abort is when all voted yes
 * and nothing failed. This returns the reason, as words to follow "but". */
static const char *lack_of_grounds(const outcome *o, const standing *s)
{
    if (o->family == LMX_COMMIT && s->decision[0] == LMX_DO_ABORT && o->undisturbed &&
        first_with_value(o, 0) == LMX_NOBODY)
        return "all voted yes, and nothing failed";
    if (o->family == LMX_AGREEMENT && s->count == 1 && o->commander == LMX_NOBODY &&
        first_with_value(o, s->decision[0]) == LMX_NOBODY)
        return "nobody proposed that";
    return NULL;
}

static bool is_valid(const outcome *o)
{
    bool vectors = false;
    for (int rank = 0; rank < o->size; rank++) {
        if (!outcome_counts(o, rank))
            continue;
        const char *why, *lack = lack_of_grounds(o, &o->of[rank]);
        int other = objector(o, &o->of[rank], &why);
        vectors |= o->of[rank].count > 1;
        if (other == LMX_NOBODY && !lack)
            continue;
        tell_who_decided(o, rank);
        TELL(o, ", but %s%s%s", lack ? lack : o->names[other], lack ? "" : " ", lack ? "" : why);
        if (!lack && o->family == LMX_AGREEMENT)
            TELL(o, " %d", o->of[other].value);
        return false;
    }
    TELL(o, o->family == LMX_ELECTION    ? "in the end, each names the highest live process"
            : o->family == LMX_COMMIT    ? "none committed unless all voted yes"
            : vectors                    ? "every correct process has its own value in the vector"
            : o->commander == LMX_NOBODY ? "only a proposed value was decided"
            : standing_is_correct(&o->of[o->commander])
                ? "the loyal commander was obeyed"
                : "the commander is faulty, so any common value will do");
    return true;
}

static bool terminates(const outcome *o)
{
    int undecided = 0;
    for (int rank = 0; rank < o->size; rank++) {
        if (o->family == LMX_TERMINATION && o->of[rank].count) {
            TELL(o, "%s announced the end", o->names[rank]);
            return true;
        }
        if (o->family == LMX_TERMINATION || !standing_is_correct(&o->of[rank]) || o->of[rank].count)
            continue;
        if (undecided++ < MOST_NAMED)
            TELL(o, "%s%s", undecided > 1 ? ", " : "", o->names[rank]);
    }
    if (o->family == LMX_TERMINATION) {
        TELL(o, "nobody announced the end");
        return false;
    }
    if (undecided > MOST_NAMED)
        TELL(o, " and %d more", undecided - MOST_NAMED);
    if (undecided)
        TELL(o, " %s blocked, and can never decide", undecided == 1 ? "is" : "are");
    else
        TELL(o, "every %s process decided", o->family == LMX_AGREEMENT ? "correct" : "live");
    return !undecided;
}

bool outcome_holds(const outcome *o, property which)
{
    if (lmx_families[o->family].has_waits)
        return cycles_hold(o, which);
    if (which == PROPERTY_TERMINATION)
        return terminates(o);
    if (lmx_families[o->family].has_time)
        return skew_holds(o, which);
    return o->family == LMX_TERMINATION || (which == PROPERTY_AGREEMENT ? agrees(o) : is_valid(o));
}
