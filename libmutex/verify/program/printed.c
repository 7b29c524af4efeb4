/* What is particular to sections that are known only from a program's printed lines. */
#include "verify/verdict/properties.h"

static void tell_section(const lock_history *history, int entry, lmx_text *text)
{
    const lmx_event *events = history->run->log.events.at;
    int number = 0, line = entry;
    for (size_t i = 0; i < history->indices.count && history->indices.at[i] <= entry; i++)
        number += history_event(history, i)->kind == LMX_EVENT_ENTER &&
                  history_event(history, i)->rank == events[entry].rank;
    while (line > 0 && events[line].kind != LMX_EVENT_NOTE)
        line--;
    lmx_text_printf(text, "\nsection %d of %s, at %.3f s: %s", number,
                    history->run->names[events[entry].rank], events[entry].time,
                    events[line].text ? events[line].text : "");
}

/* The latest message that the later rank has got since its last section: from one of the others in
 * the overlap if there is one, and otherwise from any rank. */
static void tell_permission(const lock_history *history, lmx_group witnesses, lmx_text *text)
{
    const lmx_run *run = history->run;
    const lmx_event *events = run->log.events.at;
    int entry = 0, send = NO_EVENT;
    bool is_from_rival = false;
    for (int i = 0; i < witnesses.count; i++)
        entry = events[witnesses.ranks[i]].kind == LMX_EVENT_ENTER && witnesses.ranks[i] > entry
                    ? witnesses.ranks[i]
                    : entry;
    for (int i = entry - 1; i >= 0 && !is_from_rival; i--) {
        if (events[i].rank != events[entry].rank)
            continue;
        if (events[i].kind == LMX_EVENT_EXIT && events[i].lock == events[entry].lock)
            break;
        if (run->graph.send_of[i] == NO_EVENT || events[i].peer == events[i].rank)
            continue;
        for (int k = 0; k < witnesses.count; k++)
            is_from_rival |= events[witnesses.ranks[k]].rank == events[i].peer;
        send = send == NO_EVENT || is_from_rival ? run->graph.send_of[i] : send;
    }
    if (send == NO_EVENT)
        return;
    lmx_text_printf(text, "\nthe last message that %s had%s%s was %s, which %s sent",
                    run->names[events[entry].rank], is_from_rival ? " from " : "",
                    is_from_rival ? run->names[events[send].rank] : "", events[send].type,
                    run->names[events[send].rank]);
    run_tell_site(text, events[send].site);
}

static size_t late_lines(const lock_history *history)
{
    size_t count = 0;
    for (size_t i = 0; i < history->indices.count; i++)
        count += history_event(history, i)->kind == LMX_EVENT_EXIT &&
                 history_event(history, i)->since > 0;
    return count;
}

void verify_printed_sections(const lock_history *history)
{
    for (int which = PROPERTY_EXCLUSION; which <= PROPERTY_CAPACITY; which++) {
        finding *found = &history->verdict->findings[which];
        lmx_text text = {0};
        if (found->verdict != HELD && found->verdict != VIOLATED)
            continue;
        if (history->run->unordered) {
            lmx_text_add(
                &text, "the recording may not show all the sections, or all that keeps them apart");
            verdict_set(history->all, found, INCOMPLETE, &text, (lmx_group){0});
        } else if (found->verdict == VIOLATED) {
            lmx_text_add(&text, found->text);
            for (int i = 0; i < found->witnesses.count; i++)
                if (history->run->log.events.at[found->witnesses.ranks[i]].kind == LMX_EVENT_ENTER)
                    tell_section(history, found->witnesses.ranks[i], &text);
            tell_permission(history, found->witnesses, &text);
            verdict_set(history->all, found, VIOLATED, &text, found->witnesses);
        } else if (late_lines(history)) {
            lmx_text_printf(&text,
                            "%s\n%zu of the leave lines came just after a message to another rank, "
                            "and count as before it. That could hide a bug in a very short "
                            "section: to be sure, sleep inside it",
                            found->text, late_lines(history));
            verdict_set(history->all, found, HELD, &text, (lmx_group){0});
        } else if (history->lock->entries_only) {
            found->text = "messages order the entries well enough. Without --leave, whether the "
                          "sections overlap is not checked";
        }
    }
}
