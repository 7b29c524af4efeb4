/* Whether every request was served and, if not, who waits for whom. */
#include "trace/json.h"
#include "trace/verify.h"

enum { MOST_TOLD = 12 };

/* How a process ended up. */
typedef struct {
    bool waiting, inside, crashed;
    const json *holds_token, *points_to, *waits_for;
    int blocker; /* one that it waits for and that waits in turn, or LMX_NOBODY */
} ending;

typedef struct {
    const lock_history *history;
    const char *const *names;
    int size;
    ending *endings;
    lmx_arena memory;
} inquest;

static void find_latest(inquest *q, const json **role, const char *state, const char *key)
{
    if (!*role && state && strstr(state, key))
        *role = json_member(json_parse(state, &q->memory), key);
}

static void read_final_roles(inquest *q)
{
    for (int i = q->history->count - 1; i >= 0; i--) {
        const lmx_event *event = history_event(q->history, i);
        ending *end = &q->endings[event->rank];
        find_latest(q, &end->holds_token, event->state, "holds_token");
        find_latest(q, &end->points_to, event->state, "points_to");
        find_latest(q, &end->waits_for, event->state, "waits_for");
    }
}

static int rank_in(const inquest *q, const json *value)
{
    int64_t rank;
    return json_integer(value, 0, q->size - 1, &rank) ? (int)rank : LMX_NOBODY;
}

static bool uses_token(const inquest *q, int *holder)
{
    bool uses = false;
    *holder = LMX_NOBODY;
    for (int rank = 0; rank < q->size; rank++) {
        const json *holds = q->endings[rank].holds_token;
        uses |= holds != NULL;
        if (holds && holds->number != 0)
            *holder = rank;
    }
    return uses;
}

static void tell_wait(inquest *q, int rank, bool for_token, lmx_text *text)
{
    ending *end = &q->endings[rank];
    int told = 0;
    lmx_text_printf(text, "\n%s waits for ", q->names[rank]);
    JSON_EACH (item, end->waits_for) {
        int other = rank_in(q, item);
        if (other == LMX_NOBODY || told == MOST_TOLD)
            continue;
        lmx_text_printf(text, "%s%s", told++ ? "; and for " : "",
                        other == rank ? "itself" : q->names[other]);
        int beyond =
            q->history->lock->points_to ? rank_in(q, q->endings[other].points_to) : LMX_NOBODY;
        if (q->endings[other].crashed) {
            lmx_text_add(text, ", which has crashed");
            continue;
        }
        if (beyond != LMX_NOBODY)
            lmx_text_printf(text, ", which %s %s", q->history->lock->points_to,
                            beyond == other ? "itself" : q->names[beyond]);
        int blocker = beyond != LMX_NOBODY && !for_token ? beyond : other;
        if (blocker != rank && q->endings[blocker].waiting && end->blocker == LMX_NOBODY)
            end->blocker = blocker;
    }
    if (!told)
        lmx_text_add(text, for_token ? "the token" : "a message that will never come");
}

static void tell_cycle(const inquest *q, int start, lmx_text *text)
{
    for (int hops = 0; hops < q->size && start != LMX_NOBODY; hops++)
        start = q->endings[start].blocker;
    if (start == LMX_NOBODY)
        return;
    int lowest = start;
    for (int rank = q->endings[start].blocker; rank != start; rank = q->endings[rank].blocker)
        lowest = rank < lowest ? rank : lowest;
    lmx_text_printf(text, "\nthe cycle: %s", q->names[lowest]);
    int rank = lowest;
    do {
        rank = q->endings[rank].blocker;
        lmx_text_printf(text, " → %s", q->names[rank]);
    } while (rank != lowest);
}

static void tell_faults(const inquest *q, lmx_text *text)
{
    int told = 0;
    for (int i = 0; i < q->history->count && told < MOST_TOLD; i++) {
        const lmx_event *event = history_event(q->history, i);
        if (event->kind == LMX_EVENT_DROP)
            lmx_text_printf(text, "\n%s from %s never reached %s", event->type,
                            q->names[event->peer], q->names[event->rank]);
        else if (event->kind == LMX_EVENT_CRASH)
            lmx_text_printf(text, "\n%s crashed%s", q->names[event->rank],
                            q->endings[event->rank].inside ? " while inside" : "");
        else
            continue;
        told++;
    }
}

static void tell_deadlock(inquest *q, int unserved, lmx_text *text)
{
    read_final_roles(q);
    int holder, first = LMX_NOBODY, told = 0;
    bool for_token = uses_token(q, &holder);
    lmx_text_printf(text, "deadlock: %d request%s can never be served", unserved,
                    lmx_plural((size_t)unserved));
    for (int rank = 0; rank < q->size; rank++) {
        if (!q->endings[rank].waiting)
            continue;
        lmx_text untold = {0};
        tell_wait(q, rank, for_token, told++ < MOST_TOLD ? text : &untold);
        lmx_text_free(&untold);
        first = first == LMX_NOBODY ? rank : first;
    }
    if (told > MOST_TOLD)
        lmx_text_printf(text, "\nand %d more wait", told - MOST_TOLD);
    tell_cycle(q, first, text);
    if (for_token)
        lmx_text_printf(text, "\n%s has the token",
                        holder == LMX_NOBODY ? "nobody" : q->names[holder]);
    tell_faults(q, text);
}

static void tell_pending(const inquest *q, lmx_text *text)
{
    lmx_text_add(text, "every request was served, or still pending when the trace ends");
    for (int rank = 0, told = 0; rank < q->size && told < MOST_TOLD; rank++)
        if (q->endings[rank].waiting || q->endings[rank].inside)
            lmx_text_printf(text, "%s%s was %s", told++ ? ", " : "\n", q->names[rank],
                            q->endings[rank].inside ? "inside" : "waiting");
}

bool verify_service(const lock_history *history, lmx_text *text)
{
    inquest q = {history, history->run->names, history->run->size, NULL, {0}};
    q.endings = lmx_arena_allocate(&q.memory, (size_t)q.size, sizeof *q.endings);
    bool crashes = false;
    for (int i = 0; i < history->count; i++) {
        const lmx_event *event = history_event(history, i);
        ending *end = &q.endings[event->rank];
        if (event->kind == LMX_EVENT_REQUEST || event->kind == LMX_EVENT_ENTER ||
            event->kind == LMX_EVENT_EXIT)
            *end = (ending){.waiting = event->kind == LMX_EVENT_REQUEST,
                            .inside = event->kind == LMX_EVENT_ENTER || event->partial};
        if (event->kind == LMX_EVENT_CRASH) {
            *end = (ending){.crashed = true, .inside = end->inside};
            crashes = true;
        }
    }
    int unserved = 0;
    for (int rank = 0; rank < q.size; rank++) {
        unserved += q.endings[rank].waiting;
        q.endings[rank].blocker = LMX_NOBODY;
    }
    if (history->run->interrupted)
        tell_pending(&q, text);
    else if (unserved)
        tell_deadlock(&q, unserved, text);
    else
        lmx_text_printf(text, "every request %swas served", crashes ? "of a live process " : "");
    lmx_arena_free(&q.memory);
    return !unserved || history->run->interrupted;
}
