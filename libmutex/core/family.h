/* What the algorithms of one family have in common, so that no driver or renderer need know. */
#ifndef LMX_FAMILY_H
#define LMX_FAMILY_H

#include <libmutex/algorithm.h>

enum { LMX_FAMILIES = LMX_CLOCKS + 1 };

typedef struct {
    const char *name;
    bool is_lock;
    bool works; /* its processes send when a scenario says so */
    /* Each completes "P1 ...", and is NULL if that never happens. A family that starts also
     * decides. */
    const char *starts, *enters, *exits;
    const char *const *results; /* the words for its decisions, ended by NULL; NULL for numbers */
    const char *values;         /* the keyword that gives a process its value, or NULL */
    const char *marks;          /* its part of a timeline's legend */
} lmx_family_facts;

extern const lmx_family_facts lmx_families[LMX_FAMILIES];

/* Of a family that it does not know, a reader shows the plain messages. */
lmx_family lmx_family_named(const char *name);
/* Whether a decision that starts with this value makes sense. */
bool lmx_family_allows(lmx_family family, int size, int value, bool is_vector);

#endif
