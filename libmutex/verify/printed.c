/* What is particular to sections that are known only from a program's printed lines. */
#include "verify/properties.h"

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
