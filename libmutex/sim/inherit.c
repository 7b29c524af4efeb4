#include "sim/inherit.h"

#include <strings.h>

typedef struct {
    scenario *s;
    const scenario *old;
    int common; /* how many processes both have */
    inheritance told;
} heir;

/* Notes what becomes of a part, and returns whether to take it. */
static bool takes(heir *h, const char *part, bool exists, bool fits)
{
    lmx_text *list = fits ? &h->told.kept : &h->told.dropped;
    if (exists)
        lmx_text_printf(list, "%s%s", list->count ? ", " : "", part);
    return exists && fits;
}

static bool has_name(const scenario *s, const char *name)
{
    for (int rank = 0; rank < s->size; rank++)
        if (strcasecmp(s->names[rank], name) == 0)
            return true;
    return false;
}

/* After A B C comes D, and after P1 P2 P3 comes P4. */
static const char *added_name(const heir *h, int rank)
{
    const char *last = h->old->names[h->common - 1];
    int further = rank + 1 - h->common, stem = (int)strcspn(last, "0123456789");
    lmx_text name = {0};
    int64_t number;
    if (stem < LMX_LONGEST_NAME / 2 && lmx_parse_number(last + stem, 0, INT32_MAX, &number))
        lmx_text_printf(&name, "%.*s%lld", stem, last, (long long)number + further);
    else if (!last[1] && last[0] >= 'A' && last[0] + further <= 'Z' &&
             !has_name(h->old, (char[]){(char)(last[0] + 1), '\0'}))
        lmx_text_printf(&name, "%c", last[0] + further);
    else
        return h->s->names[rank];
    const char *kept = lmx_arena_string(&h->s->memory, name.at);
    lmx_text_free(&name);
    return kept;
}

static void inherit_names(heir *h)
{
    scenario *s = h->s;
    const char *first = h->old->names[0];
    /* A number alone would be read as the number of processes. */
    bool are_own = false, fit = s->size > 1 || first[strspn(first, "0123456789+-.")];
    for (int rank = 0; rank < h->common; rank++)
        are_own |= strcmp(h->old->names[rank], s->names[rank]) != 0;
    for (int rank = h->common; rank < s->size; rank++)
        fit &= !has_name(h->old, added_name(h, rank));
    if (!takes(h, "names", are_own, fit))
        return;
    for (int rank = 0; rank < s->size; rank++)
        s->names[rank] = rank < h->common ? h->old->names[rank] : added_name(h, rank);
}

static void inherit_layout(heir *h, bool wanted)
{
    const lmx_layout *old = &h->old->layout;
    lmx_layout *layout = &h->s->layout;
    if (takes(h, lmx_shape_names[old->shape], h->old->own_layout,
              wanted && layout->shape == old->shape && layout->size == old->size)) {
        h->s->own_layout = true;
        layout->links = old->links;
    }
    const lmx_family_facts *family = scenario_family(h->old);
    if (takes(h, family->is_lock ? "first holder" : "one in charge", old->first,
              old->first < layout->size && family == scenario_family(h->s)))
        layout->first = old->first;
}

static void inherit_values(heir *h)
{
    scenario *s = h->s;
    const lmx_family_facts *family = scenario_family(h->old);
    const char *part = family->has_time ? "clocks" : family->results ? "votes" : "proposals";
    if (!takes(h, part, h->old->values, family == scenario_family(s)))
        return;
    int *values = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    for (int rank = 0; rank < s->size; rank++)
        values[rank] = scenario_value(rank < h->common ? h->old : s, rank);
    s->values = values;
}

static void inherit_lies(heir *h)
{
    scenario *s = h->s;
    int **old = h->old->lies;
    bool remain = false;
    for (int rank = 0; old && rank < h->common; rank++)
        remain |= old[rank] != NULL;
    if (!takes(h, "traitors", old, remain && s->spec.algorithm->traits & LMX_MAY_LIE))
        return;
    s->lies = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof *s->lies);
    for (int rank = 0; rank < h->common; rank++) {
        if (!old[rank])
            continue;
        s->lies[rank] = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
        for (int to = 0; to < s->size; to++)
            s->lies[rank][to] = to < h->common ? old[rank][to] : LMX_UNSET;
    }
}

static void inherit_timing(heir *h)
{
    scenario *s = h->s;
    const scenario *old = h->old;
    s->latency = old->latency;
    for (size_t i = 0; i < old->latencies.count; i++)
        if (old->latencies.at[i].from < s->size && old->latencies.at[i].to < s->size)
            LMX_PUSH(s->latencies, old->latencies.at[i]);
    takes(h, "latencies", old->latency != 1 || old->latencies.count,
          s->latency != 1 || s->latencies.count);
    if (takes(h, "time-out", old->timeout, scenario_family(old) == scenario_family(s)))
        s->timeout = old->timeout;
    if (takes(h, "way to tick", old->ticks, true))
        s->ticks = old->ticks;
}

inheritance scenario_inherit(scenario *s, const scenario *old, bool wants_layout)
{
    heir h = {s, old, s->size < old->size ? s->size : old->size};
    inherit_names(&h);
    inherit_layout(&h, wants_layout);
    inherit_values(&h);
    inherit_lies(&h);
    inherit_timing(&h);
    return h.told;
}
