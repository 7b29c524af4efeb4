/* The names of processes and of message types. */
#include "core/registry.h"
#include "language/parser.h"

#include <strings.h>

enum { MOST_LISTED = 8 };

struct named_rank {
    const char *name;
    int rank;
};

static int by_name(const void *a, const void *b)
{
    return strcasecmp(((const struct named_rank *)a)->name, ((const struct named_rank *)b)->name);
}

bool names_index(scenario *s, lmx_error *error)
{
    s->by_name = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof *s->by_name);
    for (int rank = 0; rank < s->size; rank++)
        s->by_name[rank] = (struct named_rank){s->names[rank], rank};
    qsort(s->by_name, (size_t)s->size, sizeof *s->by_name, by_name);
    for (int i = 1; i < s->size; i++)
        if (by_name(&s->by_name[i - 1], &s->by_name[i]) == 0)
            return lmx_fail(error, "two processes are named \"%s\"", s->by_name[i].name);
    return true;
}

int names_find(const scenario *s, const char *name)
{
    struct named_rank key = {name, 0};
    const struct named_rank *found =
        bsearch(&key, s->by_name, (size_t)s->size, sizeof key, by_name);
    return found ? found->rank : LMX_NOBODY;
}

bool names_resolve(const scenario *s, const char *name, int *rank, lmx_error *error)
{
    *rank = names_find(s, name);
    if (*rank != LMX_NOBODY)
        return true;
    lmx_error_set(error, "no process \"%.64s\"; ", name);
    const char *nearest = lmx_nearest(name, s->names);
    if (nearest)
        lmx_error_append(error, "did you mean \"%s\"? This", nearest);
    else
        lmx_error_append(error, "this");
    lmx_error_append(error, " scenario has %s", s->names[0]);
    if (s->size > MOST_LISTED || (s->size > 2 && strcmp(s->names[0], "P0") == 0))
        lmx_error_append(error, " to %s", s->names[s->size - 1]);
    else
        for (int other = 1; other < s->size; other++)
            lmx_error_append(error, ", %s", s->names[other]);
    return false;
}

bool parse_rank(parser *p, int *rank)
{
    const char *name = words_next(&p->words);
    if (!name)
        return lmx_fail(p->error, "a process is missing; name one, such as %s",
                        p->scenario->names[0]);
    return names_resolve(p->scenario, name, rank, p->error);
}

bool parse_ranks(parser *p)
{
    for (p->ranks.count = 0; words_remain(&p->words);) {
        int rank;
        if (!parse_rank(p, &rank))
            return false;
        LMX_PUSH(p->ranks, rank);
    }
    return true;
}

bool parse_type(parser *p, int *type)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    int count = lmx_message_type_count(algorithm);
    const char *names[count + 1];
    for (int i = 0; i <= count; i++)
        names[i] = algorithm->messages[i].name;
    *type = lmx_choose("message type", words_next(&p->words), names, p->error);
    if (*type < 0)
        lmx_error_prepend(p->error, "%s has ", algorithm->name);
    return *type >= 0;
}
