/* Whether every request was served and, if not, who waits for whom. */
#include "verify/verdict/properties.h"

enum { MOST_TOLD = 12 };

/* How a process ended up. */
typedef struct {
    bool waiting, inside, crashed;
    int request; /* the event */
    int further; /* requests that are open beside that one, as for ranges */
    lmx_roles roles;
    int blocker; /* one that it waits for and that waits in turn, or LMX_NOBODY */
} ending;

typedef struct {
    const lock_history *history;
    const char *const *names;
    int size;
    ending *endings;
} final_state;

static bool uses_token(const final_state *final, int *holder)
{
    bool uses = false;
    *holder = LMX_NOBODY;
    for (int rank = 0; rank < final->size; rank++) {
        uses |= final->endings[rank].roles.has_token_role;
        if (final->endings[rank].roles.holds_token)
            *holder = rank;
    }
    return uses;
}

static void add_wait(const final_state *final, int rank, int on, const char *what)
{
    if (rank != on)
        verdict_add_wait(final->history->all, &final->history->verdict->findings[PROPERTY_SERVICE],
                         (blocked_wait){rank, on, what});
}

static void tell_wait(final_state *final, int rank, bool for_token, lmx_text *text)
{
    ending *end = &final->endings[rank];
    int told = 0;
    lmx_text_printf(text, "\n%s waits for ", final->names[rank]);
    for (int i = 0; i < end->roles.waits_for.count && i < MOST_TOLD; i++) {
        int other = end->roles.waits_for.ranks[i];
        lmx_text_printf(text, "%s%s", told++ ? "; and for " : "",
                        other == rank ? "itself" : final->names[other]);
        add_wait(final, rank, other, NULL);
        int beyond =
            final->history->lock->points_to ? final->endings[other].roles.points_to : LMX_NOBODY;
        if (final->endings[other].crashed) {
            lmx_text_add(text, ", which has crashed");
            continue;
        }
        if (beyond != LMX_NOBODY)
            lmx_text_printf(text, ", which %s %s", final->history->lock->points_to,
                            beyond == other ? "itself" : final->names[beyond]);
        int blocker = beyond != LMX_NOBODY && !for_token ? beyond : other;
        if (blocker != rank && final->endings[blocker].waiting && end->blocker == LMX_NOBODY)
            end->blocker = blocker;
    }
    if (told)
        return;
    lmx_text_add(text, for_token ? "the token" : "a message that will never come");
    add_wait(final, rank, LMX_NOBODY, for_token ? "the token" : "a message");
}

static void tell_cycle(const final_state *final, int start, lmx_text *text)
{
    for (int hops = 0; hops < final->size && start != LMX_NOBODY; hops++)
        start = final->endings[start].blocker;
    if (start == LMX_NOBODY)
        return;
    int lowest = start;
    for (int rank = final->endings[start].blocker; rank != start;
         rank = final->endings[rank].blocker)
        lowest = rank < lowest ? rank : lowest;
    lmx_text_printf(text, "\nthe cycle: %s", final->names[lowest]);
    int rank = lowest, *ranks = lmx_arena_allocate(&final->history->all->memory,
                                                   (size_t) final->size, sizeof(int));
    lmx_group *cycle = &final->history->verdict->findings[PROPERTY_SERVICE].cycle;
    *cycle = (lmx_group){0, ranks};
    do {
        ranks[cycle->count++] = rank;
        rank = final->endings[rank].blocker;
        lmx_text_printf(text, " → %s", final->names[rank]);
    } while (rank != lowest);
}

static void tell_faults(const final_state *final, lmx_text *text)
{
    int told = 0;
    for (size_t i = 0; i < final->history->indices.count && told < MOST_TOLD; i++) {
        const lmx_event *event = history_event(final->history, i);
        if (event->kind == LMX_EVENT_DROP)
            lmx_text_printf(text, "\n%s from %s never reached %s", event->type,
                            final->names[event->peer], final->names[event->rank]);
        else if (event->kind == LMX_EVENT_CRASH)
            lmx_text_printf(text, "\n%s crashed%s", final->names[event->rank],
                            final->endings[event->rank].inside ? " while inside" : "");
        else
            continue;
        told++;
    }
}

static void tell_deadlock(final_state *final, int unserved, lmx_text *text)
{
    int holder, first = LMX_NOBODY, told = 0;
    bool for_token = uses_token(final, &holder);
    lmx_text_printf(text, "deadlock: %d request%s can never be served", unserved,
                    lmx_plural((size_t)unserved));
    for (int rank = 0; rank < final->size; rank++) {
        if (!final->endings[rank].waiting)
            continue;
        lmx_text untold = {0};
        tell_wait(final, rank, for_token, told++ < MOST_TOLD ? text : &untold);
        lmx_text_free(&untold);
        first = first == LMX_NOBODY ? rank : first;
    }
    if (told > MOST_TOLD)
        lmx_text_printf(text, "\nand %d more wait", told - MOST_TOLD);
    tell_cycle(final, first, text);
    if (for_token)
        lmx_text_printf(text, "\n%s has the token",
                        holder == LMX_NOBODY ? "nobody" : final->names[holder]);
    tell_faults(final, text);
}

static void tell_pending(const final_state *final, lmx_text *text)
{
    lmx_text_add(text, "the trace ends too soon to tell whether every request would be served");
    for (int rank = 0, told = 0; rank < final->size && told < MOST_TOLD; rank++)
        if (final->endings[rank].waiting || final->endings[rank].inside)
            lmx_text_printf(text, "%s%s was %s", told++ ? ", " : "\n", final->names[rank],
                            final->endings[rank].inside ? "inside" : "waiting");
}

static void follow(ending *end, const lmx_event *event, int index, bool has_ranges)
{
    end->further += has_ranges && end->waiting && event->kind == LMX_EVENT_REQUEST;
    if (end->further && lmx_ends_request(event)) {
        end->further--;
        return;
    }
    lmx_follow_roles(event, &end->roles);
    if (event->kind == LMX_EVENT_REQUEST)
        end->request = index;
    if (event->kind == LMX_EVENT_REQUEST || lmx_ends_request(event) ||
        event->kind == LMX_EVENT_CRASH)
        end->waiting = event->kind == LMX_EVENT_REQUEST;
    if (event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_EXIT)
        end->inside = event->kind == LMX_EVENT_ENTER || event->partial;
    end->crashed |= event->kind == LMX_EVENT_CRASH;
}

void verify_service(const lock_history *history)
{
    finding *found = &history->verdict->findings[PROPERTY_SERVICE];
    final_state final = {history, history->run->names, history->run->size};
    final.endings = lmx_allocate((size_t) final.size, sizeof *final.endings);
    for (int rank = 0; rank < final.size; rank++)
        final.endings[rank] = (ending){.roles.points_to = LMX_NOBODY, .blocker = LMX_NOBODY};
    bool crashes = false, asked = false, withdrawn = false;
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        follow(&final.endings[event->rank], event, history->indices.at[i],
               lmx_families[history->family].has_ranges);
        crashes |= event->kind == LMX_EVENT_CRASH;
        asked |= event->kind == LMX_EVENT_REQUEST;
        withdrawn |= event->kind == LMX_EVENT_CANCEL || event->kind == LMX_EVENT_REFUSE;
    }
    LMX_ARRAY(int) unserved = {0};
    for (int rank = 0; rank < final.size; rank++)
        if (final.endings[rank].waiting)
            LMX_PUSH(unserved, final.endings[rank].request);
    lmx_text text = {0};
    lmx_group witnesses = {(int)unserved.count, unserved.at};
    if (history->run->interrupted) {
        tell_pending(&final, &text);
        verdict_set(history->all, found, INCOMPLETE, &text, witnesses);
    } else if (unserved.count) {
        tell_deadlock(&final, witnesses.count, &text);
        verdict_set(history->all, found, VIOLATED, &text, witnesses);
    } else if (asked) {
        lmx_text_printf(&text, "every request %swas served%s", crashes ? "of a live process " : "",
                        withdrawn ? ", cancelled or refused" : "");
        verdict_set(history->all, found, HELD, &text, witnesses);
    } else {
        verdict_set_untested(history->all, found, "nobody asked");
    }
    free(unserved.at);
    free(final.endings);
}
