#include "recording/announcements.h"

#include "recording/insertions.h"
#include "recording/shapes.h"

/* As JSON: a number if it is one, so that "03" and "3" are the same leader. */
static const char *leader_in(lmx_run *run, const char *line, regmatch_t capture)
{
    lmx_text name = {0}, value = {0};
    int64_t number;
    if (capture.rm_eo > capture.rm_so)
        lmx_text_add_bytes(&name, line + capture.rm_so, (size_t)(capture.rm_eo - capture.rm_so));
    if (lmx_parse_number(lmx_text_string(&name), INT32_MIN, INT32_MAX, &number))
        lmx_text_printf(&value, "%lld", (long long)number);
    else
        lmx_text_add_json(&value, lmx_text_string(&name));
    const char *kept = lmx_arena_string(&run->log.strings, value.at);
    lmx_text_free(&name);
    lmx_text_free(&value);
    return kept;
}

bool announcements_mark(lmx_run *run, const election_rules *rules)
{
    lmx_lock_info *election = run_add_recorded_lock(run, "election");
    insertions added = {0};
    bool any = false, *is_dead = lmx_allocate((size_t)run->size, sizeof *is_dead);
    election->algorithm = "the program's own";
    election->family = lmx_families[LMX_ELECTION].name;
    election->highest_wins = rules->highest_wins;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        regmatch_t captures[PATTERN_MOST_CAPTURES + 1];
        if (event->rank == LMX_NOBODY)
            continue;
        bool is_line = is_printed_line(event), stays_dead = event->rank == rules->dead_rank;
        if (stays_dead || (is_line && pattern_matches(&rules->dies, event->text, NULL))) {
            if (!is_dead[event->rank])
                insertions_add(&added, run, stays_dead ? i : i + 1, i, LMX_EVENT_CRASH,
                               election->id)
                    ->units = 0;
            is_dead[event->rank] = true;
        } else if (is_line && pattern_matches(&rules->announces, event->text, captures)) {
            if (is_dead[event->rank])
                insertions_add(&added, run, i, i, LMX_EVENT_RECOVER, election->id)->units = 0;
            lmx_event *decision =
                insertions_add(&added, run, i + 1, i, LMX_EVENT_DECIDE, election->id);
            decision->units = 0;
            decision->value = leader_in(run, event->text, captures[1]);
            is_dead[event->rank] = false;
            any = true;
        }
    }
    insertions_apply(&added, run);
    free(added.at);
    free(is_dead);
    return any;
}
