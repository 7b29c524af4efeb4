/* What the algorithms of one family have in common, so that no driver or renderer need know. */
#ifndef LMX_FAMILY_H
#define LMX_FAMILY_H

#include "core/request.h"

enum { LMX_FAMILIES = LMX_RANGES + 1 };
/* That of a trace from a newer libmutex. Its messages can be shown, but nothing can be verified. */
#define LMX_UNKNOWN_FAMILY ((lmx_family)LMX_FAMILIES)

typedef struct {
    const char *name;
    bool is_lock;
    bool exclusive;    /* any two of its requests conflict */
    bool counts_units; /* its holders share a capacity */
    bool has_modes, has_groups, has_items, has_ranges;
    const char
        *units;     /* its word for them, and the spec's option for how many there are; or NULL */
    bool works;     /* its processes send when a scenario says so */
    bool announces; /* one that decides speaks for all, and the others need not */
    bool has_waits; /* its verdicts are about the cycles of LMX_WAITS_FOR */
    bool has_time; /* its handlers read the true time, and decisions may differ by a message's delay
                    */
    const char *sends; /* stands between two names, for the work of a "send" line */
    /* Each completes "P1 ...", and is NULL if that never happens. A family that starts also
     * decides. */
    const char *starts, *enters, *exits;
    const char *const *results; /* the words for its decisions, ended by NULL; NULL for numbers */
    const char *values;         /* the keyword that gives a process its value, or NULL */
    const char *marks;          /* its part of a timeline's legend */
} lmx_family_facts;

extern const lmx_family_facts lmx_families[LMX_FAMILIES + 1];

lmx_family lmx_family_named(const char *name);
/* Whether a decision that starts with this value makes sense. */
bool lmx_family_allows(lmx_family family, int size, int value, bool is_vector);

/* ---- Who may be inside together. The verifier and the checker both ask here. ---- */

/* Whether these two must never be inside together, however few units they take. */
bool lmx_conflict(lmx_family family, lmx_request a, lmx_request b);

typedef enum { LMX_ADMITTED, LMX_CONFLICTS, LMX_OVERFULL } lmx_admission;

/* Whether its holders can ever be inside together. */
static inline bool lmx_is_shared(lmx_family family, int capacity)
{
    return lmx_families[family].is_lock && capacity != 1;
}

/* Whether `newcomer` may join those that are inside. A capacity of 0 is no limit. */
lmx_admission lmx_admit(lmx_family family, int capacity, const lmx_request *inside, size_t count,
                        lmx_request newcomer);

/* Whether all of them may be inside together. */
bool lmx_all_fit(lmx_family family, int capacity, const lmx_request *requests, size_t count);

#endif
