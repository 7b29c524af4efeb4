#include "render/selection.h"

#include <stdio.h>
#include <strings.h>

enum { NOTES = 1, SECTIONS = 2, MESSAGES = 4, EVERYTHING = -1, MOST_LISTED = 12 };

/* Returns what is left of a list, or NULL at its end. */
static const char *next_word(const char *list, char *word, size_t room)
{
    list += strspn(list, ", ");
    size_t length = strcspn(list, ", ");
    snprintf(word, room, "%.*s", (int)length, list);
    return length ? list + length : NULL;
}

static bool read_kinds(const char *list, int *kinds, lmx_error *error)
{
    static const char *const names[] = {"notes", "sections", "messages", NULL};
    char word[64];
    for (*kinds = 0; (list = next_word(list, word, sizeof word));) {
        int which = lmx_choose("kind", word, names, error);
        if (which < 0) {
            lmx_error_prepend(error, "lmx: --only has ");
            return false;
        }
        *kinds |= 1 << which;
    }
    return *kinds || lmx_fail(error, "lmx: --only takes any of notes, sections and messages");
}

static int rank_named(const lmx_run *run, const char *word)
{
    int64_t number;
    for (int rank = 0; rank < run->size; rank++)
        if (strcasecmp(run->names[rank], word) == 0)
            return rank;
    return lmx_parse_number(word, 0, run->size - 1, &number) ? (int)number : LMX_NOBODY;
}

static bool read_ranks(const char *list, const lmx_run *run, bool *wanted, lmx_error *error)
{
    char word[128];
    int count = 0;
    for (; (list = next_word(list, word, sizeof word)); count++) {
        int first = rank_named(run, word), last = first;
        char *dash = first == LMX_NOBODY ? strchr(word, '-') : NULL;
        if (dash) {
            *dash = '\0';
            first = rank_named(run, word);
            last = rank_named(run, dash + 1);
        }
        if (first == LMX_NOBODY || last < first)
            break;
        memset(wanted + first, true, (size_t)(last - first) + 1);
    }
    return (count && !list) ||
           lmx_fail(error, "lmx: --ranks takes a list such as 0,2-3, of ranks from 0 to %d",
                    run->size - 1);
}

/* Locks on different communicators may share a name. */
static bool read_lock(const char *name, const lmx_run *run, lmx_error *error)
{
    lmx_text own = {0};
    bool any = false;
    lmx_error_set(error, "lmx: this run has no lock \"%.64s\"; it has", name);
    for (size_t i = 0; i < run->locks.count; i++) {
        lmx_text_clear(&own);
        run_name_lock(&own, run, &run->locks.at[i]);
        run->locks.at[i].hidden =
            strcasecmp(own.at, name) != 0 &&
            !(run->locks.at[i].recorded && strncasecmp(own.at, name, strlen(name)) == 0 &&
              own.at[strlen(name)] == ' ');
        any |= !run->locks.at[i].hidden;
        if (i < MOST_LISTED)
            lmx_error_append(error, "%s \"%.64s\"", i ? "," : "", own.at);
    }
    lmx_error_append(error, !run->locks.count                ? " none"
                            : run->locks.count > MOST_LISTED ? " and more"
                                                             : "");
    lmx_text_free(&own);
    return any;
}

static int kinds_of(const lmx_log *log, size_t index)
{
    const lmx_event *event = &log->events.at[index];
    /* A lock's own notes tell how it works, as its messages do. */
    int kinds = event->kind == LMX_EVENT_NOTE && event->lock != LMX_NO_LOCK     ? MESSAGES
                : event->kind == LMX_EVENT_NOTE || event->kind == LMX_EVENT_SAY ? NOTES
                : event->kind == LMX_EVENT_REQUEST || event->kind == LMX_EVENT_EXIT ||
                        event->kind == LMX_EVENT_WAIT || lmx_ends_request(event)
                    ? SECTIONS
                : event->kind == LMX_EVENT_SEND || lmx_is_arrival(event) ||
                        event->kind == LMX_EVENT_CALL || event->kind == LMX_EVENT_RETURN
                    ? MESSAGES
                    : 0;
    /* Sends are told on the line of their step. */
    for (size_t i = index + 1, end = lmx_opens_step(event) ? lmx_log_step_end(log, index) : 0;
         i < end; i++)
        kinds |= log->events.at[i].kind == LMX_EVENT_SEND ? MESSAGES : 0;
    return kinds;
}

/* A leave line that is printed just after the releases has its exit before those. */
static int64_t lock_left_before(const lmx_event *first, const lmx_event *line)
{
    for (const lmx_event *event = line; event-- > first;) {
        if (event->rank == line->rank && event->kind == LMX_EVENT_NOTE)
            break;
        if (event->rank == line->rank && event->kind == LMX_EVENT_EXIT &&
            event->since == line->since)
            return event->lock;
    }
    return line->lock;
}

int64_t selection_lock_of(const lmx_run *run, size_t index)
{
    const lmx_event *event = &run->log.events.at[index], *next = event + 1;
    bool stands_for_next = event->kind == LMX_EVENT_NOTE && index + 1 < run->log.events.count &&
                           next->rank == event->rank &&
                           (next->kind == LMX_EVENT_REQUEST || next->kind == LMX_EVENT_ENTER ||
                            next->kind == LMX_EVENT_EXIT || next->kind == LMX_EVENT_DECIDE) &&
                           run_lock(run, next->lock)->recorded;
    return stands_for_next ? next->lock
           : event->kind == LMX_EVENT_NOTE && event->since > 0
               ? lock_left_before(run->log.events.at, event)
               : event->lock;
}

bool selection_apply(selection s, lmx_run *run, lmx_error *error)
{
    int kinds = EVERYTHING;
    bool *ranks = lmx_allocate((size_t)run->size, sizeof *ranks);
    bool valid = (!s.only || read_kinds(s.only, &kinds, error)) &&
                 (!s.ranks || read_ranks(s.ranks, run, ranks, error)) &&
                 (!s.lock || read_lock(s.lock, run, error));
    run->selected = selection_is_given(s);
    for (size_t i = 0; valid && run->selected && i < run->log.events.count; i++) {
        lmx_event *event = &run->log.events.at[i];
        const lmx_lock_info *lock = s.lock ? run_lock(run, selection_lock_of(run, i)) : NULL;
        event->hidden = (s.only && !(kinds_of(&run->log, i) & kinds)) ||
                        (s.ranks && event->rank != LMX_NOBODY && !ranks[event->rank]) ||
                        (lock && lock->hidden);
    }
    free(ranks);
    return valid;
}
