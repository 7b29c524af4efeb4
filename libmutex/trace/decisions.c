/* Reads off the events who has decided what, and when. */
#include "trace/json.h"
#include "trace/outcome.h"

/* A value that makes no sense for the family is no decision. */
static void take_decision(standing *s, const outcome *o, const char *text, lmx_arena *memory)
{
    const char *const *words = lmx_families[o->family].results;
    const json *value = json_parse(text, memory);
    bool is_vector = value->kind == JSON_LIST;
    if (is_vector && value->count != o->size)
        return;
    int *values =
        json_integers(is_vector ? value : &(json){.count = 1, .first = (json *)value}, memory);
    int count = is_vector ? o->size : 1;
    if (words)
        values[0] = value->string ? lmx_choice_index(value->string, words) : -1;
    if (!lmx_family_allows(o->family, o->size, values[0], is_vector))
        return;
    s->wavered |= o->family != LMX_ELECTION && s->count && !standing_has_decided(s, values, count);
    s->count = count;
    s->decision = values;
    s->json = text;
}

static standing *read_standings(const lock_history *history, outcome *o, lmx_arena *memory)
{
    const lmx_lock_info *lock = history->lock;
    standing *all = lmx_arena_allocate(memory, (size_t)o->size, sizeof *all);
    for (int rank = 0; lock->values && rank < o->size; rank++)
        all[rank].value = lock->values[rank];
    for (int i = 0; i < lock->traitors.count; i++)
        all[lock->traitors.ranks[i]].traitor = true;
    for (int i = 0; i < history->count; i++) {
        const lmx_event *event = history_event(history, i);
        standing *s = &all[event->rank];
        if (event->kind == LMX_EVENT_DECIDE)
            take_decision(s, o, event->value, memory);
        if (event->kind == LMX_EVENT_CRASH || event->kind == LMX_EVENT_RECOVER)
            s->crashed = event->kind == LMX_EVENT_CRASH;
        if (event->kind == LMX_EVENT_CRASH && o->family == LMX_ELECTION)
            s->count = 0;
        o->undisturbed &= event->kind != LMX_EVENT_CRASH && event->kind != LMX_EVENT_DROP &&
                          event->kind != LMX_EVENT_TIMER;
    }
    return all;
}

/* Whether each event happened before this one. The caller frees the flags. */
static bool *past_of(const lock_history *history, int last)
{
    bool *before = lmx_allocate((size_t)history->count, sizeof(bool));
    bool *reached = lmx_allocate((size_t)history->run->size, sizeof(bool));
    before[last] = true;
    for (int i = last; i >= 0; i--) {
        before[i] = reached[history_event(history, i)->rank] |= before[i];
        if (before[i] && history_cause(history, i) != RUN_NO_EVENT)
            before[history_cause(history, i)] = true;
    }
    free(reached);
    return before;
}

/* All activity, and the arrival of all work, must have happened before the first announcement. */
bool verify_announcement(const lock_history *history, lmx_text *text)
{
    const char *const *names = history->run->names;
    int at = 0;
    while (at < history->count && history_event(history, at)->kind != LMX_EVENT_DECIDE)
        at++;
    lmx_text_add(text, at < history->count ? "all work had ended before the announcement"
                                           : "nothing was announced");
    if (at == history->count)
        return true;
    bool *before = past_of(history, at),
         *settled = lmx_allocate((size_t)history->count, sizeof(bool));
    int *entered = lmx_allocate((size_t)history->run->size, sizeof(int));
    for (int i = 0; i < history->count; i++) {
        const lmx_event *event = history_event(history, i);
        int send = history->run->send_of[history->indices[i]];
        if (event->kind == LMX_EVENT_ENTER)
            entered[event->rank] = i;
        if (event->kind == LMX_EVENT_EXIT)
            settled[entered[event->rank]] = before[i];
        if (send != RUN_NO_EVENT)
            settled[history->position[send]] |= before[i] || event->kind == LMX_EVENT_DROP;
    }
    const lmx_event *late = NULL, *step = history_event(history, 0);
    for (int i = 0; i < history->count && !late; i++) {
        const lmx_event *event = history_event(history, i);
        step = lmx_opens_step(event) ? event : step;
        bool is_work = event->kind == LMX_EVENT_ENTER ||
                       (event->kind == LMX_EVENT_SEND && step->kind == LMX_EVENT_WORK);
        late = is_work && !settled[i] ? event : NULL;
    }
    if (late) {
        lmx_text_clear(text);
        lmx_text_printf(text,
                        late->kind == LMX_EVENT_ENTER
                            ? "%s announced the end while %s could still be active"
                            : "%s announced the end while work could still be on its way to %s",
                        names[history_event(history, at)->rank],
                        names[late->kind == LMX_EVENT_ENTER ? late->rank : late->peer]);
    }
    free(before);
    free(settled);
    free(entered);
    return !late;
}

void verify_decisions(const lock_history *history, lock_verdict *verdict, lmx_arena *memory)
{
    const lmx_lock_info *lock = history->lock;
    lmx_text text = {0};
    outcome o = {lmx_family_named(lock->family),
                 history->run->size,
                 lock->obeys_first ? lock->first : LMX_NOBODY,
                 true,
                 history->run->names,
                 NULL,
                 &text};
    o.of = verdict->standings = read_standings(history, &o, memory);
    for (property which = 0; which < PROPERTY_COUNT; which++) {
        /* Until a run has ended, anybody may yet decide, and a leader may yet be replaced. */
        bool too_soon = history->run->interrupted &&
                        (which == PROPERTY_TERMINATION || o.family == LMX_ELECTION);
        if (too_soon || !property_applies(which, o.family))
            continue;
        lmx_text_clear(&text);
        bool held = o.family == LMX_TERMINATION && which == PROPERTY_VALIDITY
                        ? verify_announcement(history, &text)
                        : outcome_holds(&o, which);
        verdict->findings[which] =
            (finding){true, !held, .text = lmx_arena_string(memory, text.at)};
    }
    lmx_text_free(&text);
}
