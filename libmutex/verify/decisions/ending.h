/* How the processes stand once nothing more can happen, and the rules of two families for that. */
#ifndef LMX_ENDING_H
#define LMX_ENDING_H

#include "verify/verdict/verdict.h"

typedef struct {
    lmx_family family;
    int size;
    int commander;    /* whose value is the valid one, or LMX_NOBODY */
    bool undisturbed; /* by any fault or time-out */
    const char *const *names;
    const standing *of; /* by rank */
    lmx_text *text;     /* gets the reason; may be NULL */
    int tolerance;      /* by how much two clocks may differ in the end */
} outcome;

static inline bool standing_is_correct(const standing *s)
{
    return !s->crashed && !s->traitor;
}

#define TELL(o, ...) ((o)->text ? lmx_text_printf((o)->text, __VA_ARGS__) : (void)0)

/* In cycles.c, for deadlock detection. Validity means that every deadlock that was announced is
 * real, and termination that every real one was announced. */
bool cycles_hold(const outcome *o, property which);
/* Lists a cycle, from a process that has announced it if there is one. Returns its length. */
int cycles_find(const outcome *o, int *ranks);
/* skew.c: agreement and validity, of clocks that have been set. */
bool skew_holds(const outcome *o, property which);

#endif
