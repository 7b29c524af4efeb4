/* How each rank of a recorded program was served, and whether one starves. */
#include "verify/verdict/properties.h"

enum { MOST_NAMED = 12, MESSAGES_A_RANK = 20, ENDLESS_MESSAGES = 5000, MESSAGES_A_PAIR = 4 };

typedef struct {
    double since;
    int sections;
    bool waiting;
    int request;      /* its event */
    size_t overtaken; /* by entries whose requests came after that one */
    double last_overtaken;
} turn;

static void note_wait(rank_service *service, const turn *t, double now, bool unfinished)
{
    if (t->waiting && now - t->since > service->longest_wait) {
        service->longest_wait = now - t->since;
        service->unfinished = unfinished;
    }
}

/* A request that names no resource may be for any. */
static void note_overtaking(const lock_history *history, turn *turns, const lmx_event *entry)
{
    for (int rank = 0; turns[entry->rank].waiting && rank < history->run->size; rank++) {
        turn *t = &turns[rank];
        int64_t wanted = history->run->log.events.at[t->request].lock;
        if (t->waiting && t->since < turns[entry->rank].since &&
            run_lock_is_part(history->run, entry->lock, wanted)) {
            t->overtaken++;
            t->last_overtaken = entry->time;
        }
    }
}

/* Even a fair lock may let every other rank go first once. So a rank is said to starve only if it
 * has been overtaken twice as often as that. */
static void judge_starvation(const lock_history *history, const turn *turns)
{
    const lmx_run *run = history->run;
    lmx_text text = {0};
    int requests[MOST_NAMED], count = 0;
    for (int rank = 0; rank < run->size && count < MOST_NAMED; rank++) {
        const turn *t = &turns[rank];
        double waited = run->seconds - t->since;
        if (!t->waiting || waited <= run->seconds / 2 || t->overtaken < (size_t)run->size ||
            t->last_overtaken < t->since + waited / 2)
            continue;
        if (t->overtaken < 2 * (size_t)run->size) {
            history->all->doubt =
                history->all->doubt ? history->all->doubt
                                    : "a rank that still waits has been passed over several times, "
                                      "and may starve; a longer run may tell";
            continue;
        }
        lmx_text_separate(&text, "\n");
        lmx_text_printf(&text,
                        "%s starves: it asked at %.3f s and had not entered by the end, at %.1f s, "
                        "while %zu later requests did",
                        run->names[rank], t->since, run->seconds, t->overtaken);
        requests[count++] = t->request;
    }
    if (count)
        verdict_set(history->all, &history->verdict->findings[PROPERTY_SERVICE], VIOLATED, &text,
                    (lmx_group){count, requests});
}

/* In a livelock, messages keep moving, but nobody is inside and nobody gets in. This is judged only
 * for `lmx explore`, since a real run may just have been stopped too soon. */
static void judge_livelock(const lock_history *history, const turn *turns)
{
    const lmx_run *run = history->run;
    int first = LMX_NOBODY;
    size_t messages = 0, i = run->log.events.count;
    for (int rank = 0; rank < run->size; rank++) {
        if (turns[rank].sections > 0)
            return;
        if (turns[rank].waiting &&
            (first == LMX_NOBODY || turns[rank].request < turns[first].request))
            first = rank;
    }
    if (first == LMX_NOBODY ||
        (run->unordered && (!run->is_explored || run_prints_after(run, turns[first].request))))
        return;
    for (; --i > (size_t)turns[first].request && run->log.events.at[i].kind != LMX_EVENT_EXIT;)
        messages += run->log.events.at[i].kind == LMX_EVENT_SEND;
    lmx_text text = {0};
    /* If all ask at once, each may talk to every other before the first gets in. */
    size_t pairs = (size_t)run->size * (size_t)(run->size - 1);
    if (run->is_explored && messages >= ENDLESS_MESSAGES + MESSAGES_A_PAIR * pairs) {
        lmx_text_printf(&text,
                        "%s waits for ever: nobody has been inside since %.3f s, though %zu more "
                        "messages were sent",
                        run->names[first], run->log.events.at[i].time, messages);
        verdict_set(history->all, &history->verdict->findings[PROPERTY_SERVICE], VIOLATED, &text,
                    (lmx_group){1, &turns[first].request});
    } else if (!history->all->doubt && messages >= MESSAGES_A_RANK * (size_t)run->size &&
               run->log.events.at[i].time < run->seconds / 2) {
        history->all->doubt = "a rank has asked, but nobody has been inside for most of the run, "
                              "though messages keep moving; a longer run may tell";
    }
}

/* Names the ranks that never entered. That is no failure: a coordinator, for one, never wants
 * to. */
static void name_those_outside(const lock_history *history)
{
    finding *found = &history->verdict->findings[PROPERTY_SERVICE];
    lmx_text text = {0};
    int count = 0;
    lmx_text_add(&text, found->text);
    for (int rank = 0; rank < history->run->size; rank++)
        if (!history->verdict->ranks[rank].entries && count++ < MOST_NAMED)
            lmx_text_printf(&text, "%s%s",
                            count > 1 ? ", " : "\nnever entered: ", history->run->names[rank]);
    lmx_text_add(&text, count > MOST_NAMED ? " and others" : "");
    /* A run with a doubt may have a request pattern already, which has matched nothing. */
    if (count && !history->run->doubt)
        lmx_text_printf(&text, ". A request pattern would show whether %s asked",
                        count > 1 ? "they" : "it");
    verdict_set(history->all, found, found->verdict, &text, found->witnesses);
}

void verify_ranks(const lock_history *history)
{
    const lmx_run *run = history->run;
    lock_verdict *verdict = history->verdict;
    if (!run_has_sections(run, false))
        return;
    turn *turns = lmx_allocate((size_t)run->size, sizeof *turns);
    bool *begun = lmx_allocate((size_t)run->size, sizeof *begun);
    verdict->ranks =
        lmx_arena_allocate(&history->all->memory, (size_t)run->size, sizeof(rank_service));
    verdict->entries = 0;
    bool may_starve =
        run->interrupted && !run->cut && verdict->findings[PROPERTY_SERVICE].verdict != VIOLATED;
    for (size_t i = 0; i < run->log.events.count; i++)
        verdict->waits_known |= run->log.events.at[i].kind == LMX_EVENT_REQUEST &&
                                run->log.events.at[i].lock >= history->lock->id;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->rank == LMX_NOBODY)
            continue;
        turn *t = &turns[event->rank];
        if (!begun[event->rank])
            *t = (turn){event->time, .waiting = !verdict->waits_known};
        begun[event->rank] = true;
        if (event->lock < history->lock->id)
            continue;
        if (event->kind == LMX_EVENT_ENTER) {
            note_wait(&verdict->ranks[event->rank], t, event->time, false);
            if (may_starve && verdict->waits_known)
                note_overtaking(history, turns, event);
            *t = (turn){.sections = t->sections + 1};
            verdict->ranks[event->rank].entries++;
            verdict->entries++;
        }
        t->sections -= event->kind == LMX_EVENT_EXIT && !event->partial;
        if (event->kind == LMX_EVENT_REQUEST ||
            (event->kind == LMX_EVENT_EXIT && !t->sections && !verdict->waits_known))
            *t = (turn){event->time, t->sections, true, (int)i};
    }
    /* Without requests, a rank that has finished its work is not waiting for anything. */
    for (int rank = 0; rank < run->size && (run->interrupted || verdict->waits_known); rank++)
        note_wait(&verdict->ranks[rank], &turns[rank], run->seconds, true);
    if (!verdict->waits_known)
        name_those_outside(history);
    else if (may_starve && !run->unordered)
        judge_starvation(history, turns);
    if (may_starve && verdict->waits_known &&
        verdict->findings[PROPERTY_SERVICE].verdict != VIOLATED)
        judge_livelock(history, turns);
    free(turns);
    free(begun);
}
