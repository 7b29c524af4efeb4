/* Which searches run, and in which order. */
#include "check/search/search.h"

/* Whether there is no point in another search: this one found no failure, and has either seen
 * everything or used up its time or memory. */
static bool is_settled(const search *s)
{
    return !s->broken && (s->complete || s->out_of_budget || s->out_of_memory);
}

static void reopen(model *m, int places)
{
    model_close(m);
    m->rules.places = places;
    model_open(m, m->rules);
}

void search_all(search *s, search_way way)
{
    const search blank = *s;
    if (way == SEARCH_FULL || !search_can_reduce(s->model)) {
        search_exhaustively(s);
        return;
    }
    if (way != SEARCH_EXACT && search_places(s->model)) {
        reopen(s->model, search_places(s->model));
        search_by_leaps(s);
        if (is_settled(s))
            return;
        reopen(s->model, 0);
        *s = blank;
    }
    search_by_leaps(s);
    if (is_settled(s) || (way == SEARCH_REDUCED && s->broken))
        return;
    /* The full search may run out of budget before it finds the failure. Then that of the reduced
     * search is reported. */
    search other = *s;
    *s = blank;
    search_exhaustively(s);
    if (other.broken && (!s->broken || s->gravest > other.gravest)) {
        search full = *s;
        *s = other;
        other = full;
    }
    free(other.witness.moves.at);
}
