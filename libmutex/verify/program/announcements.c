/* The election of a recorded program: all who announce a leader must end with the same one. */
#include "verify/verdict/properties.h"

enum { MOST_NAMED = 12 };

typedef struct {
    int last; /* its latest announcement, or NO_EVENT */
    bool is_dead;
} voter;

static const char *leader_of(const lmx_run *run, const voter *v)
{
    return v->is_dead || v->last == NO_EVENT ? NULL : run->log.events.at[v->last].value;
}

/* A run that was stopped soon after an announcement may be in the middle of an election. */
static void conclude(const lock_history *history, property which, bool holds, lmx_text *text,
                     lmx_group witnesses)
{
    const lmx_run *run = history->run;
    bool is_over =
        !run->interrupted || run->is_stuck ||
        (!run->doubt && !run->failure &&
         (size_t)history->indices.at[history->indices.count - 1] < run->log.events.count / 2);
    if (!holds && !is_over && !history->all->doubt && !run->failure)
        history->all->doubt = "the run ends while the election may still be going on";
    verdict_set(history->all, &history->verdict->findings[which],
                holds     ? HELD
                : is_over ? VIOLATED
                          : INCOMPLETE,
                text, holds ? (lmx_group){0} : witnesses);
}

static void judge_winner(const lock_history *history, const voter *voters, int witness)
{
    const lmx_run *run = history->run;
    const char *leader = run->log.events.at[witness].value;
    int64_t rank = LMX_NOBODY, highest = run->size - 1;
    lmx_text text = {0};
    lmx_parse_number(leader, 0, run->size - 1, &rank);
    while (voters[highest].is_dead)
        highest--;
    bool is_dead = rank != LMX_NOBODY && voters[rank].is_dead;
    if (is_dead)
        lmx_text_printf(&text, "the leader is %s, which plays dead", run->names[rank]);
    else if (history->lock->highest_wins)
        lmx_text_printf(&text,
                        rank == highest ? "the leader is %s, the highest live rank%.0s"
                                        : "the leader is %s, but the highest live rank is %s",
                        leader, run->names[highest]);
    if (text.count)
        conclude(history, PROPERTY_VALIDITY, !is_dead && rank == highest, &text,
                 (lmx_group){1, &witness});
}

void verify_announcements(const lock_history *history)
{
    const lmx_run *run = history->run;
    voter *voters = lmx_allocate((size_t)run->size, sizeof *voters);
    int witnesses[2] = {NO_EVENT, NO_EVENT}, count = 0;
    lmx_text text = {0};
    for (int rank = 0; rank < run->size; rank++)
        voters[rank].last = NO_EVENT;
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_DECIDE || event->kind == LMX_EVENT_CRASH)
            voters[event->rank] = event->kind == LMX_EVENT_CRASH ? (voter){NO_EVENT, true}
                                                                 : (voter){history->indices.at[i]};
    }
    for (int rank = 0; rank < run->size; rank++) {
        const char *leader = leader_of(run, &voters[rank]);
        if (leader && count++ < MOST_NAMED)
            lmx_text_printf(&text, "%s%s names %s", count > 1 ? ", " : "in the end ",
                            run->names[rank], leader);
        if (leader && (count == 1 || strcmp(leader, run->log.events.at[witnesses[0]].value) != 0))
            witnesses[count > 1] = voters[rank].last;
    }
    if (count && witnesses[1] == NO_EVENT) {
        lmx_text_clear(&text);
        lmx_text_printf(&text, "%d live rank%s announced a leader, and in the end all name %s",
                        count, lmx_plural((size_t)count), run->log.events.at[witnesses[0]].value);
        judge_winner(history, voters, witnesses[0]);
    }
    if (count)
        conclude(history, PROPERTY_AGREEMENT, witnesses[1] == NO_EVENT, &text,
                 (lmx_group){2, witnesses});
    else
        verdict_set_untested(history->all, &history->verdict->findings[PROPERTY_AGREEMENT],
                             "no live rank announced a leader");
    if (!count && !history->all->doubt)
        history->all->doubt = "no live rank announced a leader";
    free(voters);
}
