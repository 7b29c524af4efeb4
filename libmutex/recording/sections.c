#include "recording/sections.h"

#include "recording/insertions.h"

#include <search.h>

/* A rank that was stopped so soon after a send may have been about to print its leave line. */
#define LAST_MOMENT 0.5

enum { MOST_RESOURCES = 10000 };

typedef struct {
    int64_t lock;
    int units;
    size_t note; /* of its entry, or of the last part that went back */
} section;

typedef struct {
    LMX_ARRAY(section) open;
    LMX_ARRAY(size_t) events; /* the indices of its own */
    bool asking;
} rank_state;

typedef struct {
    const char *name;
    int64_t number;
} label;

typedef struct {
    lmx_run *run;
    const section_rules *rules;
    int64_t base_lock;
    rank_state *ranks;
    void *resources, *groups; /* trees of labels */
    int64_t group_count;
    LMX_ARRAY(size_t) last_entry; /* by lock, from the base one */
    bool has_too_many;            /* resources */
    insertions added;
    lmx_arena memory;
} marker;

/* ---- Resources and groups ---- */

static int by_name(const void *a, const void *b)
{
    return strcmp(((const label *)a)->name, ((const label *)b)->name);
}

/* Finds the label with this name, or adds one whose number is 0. */
static label *label_of(marker *m, void **tree, const char *name)
{
    label blank = {name}, **found = tfind(&blank, tree, by_name);
    if (!found &&
        !(found = tsearch(lmx_arena_duplicate(&m->memory, &blank, 1, sizeof blank), tree, by_name)))
        lmx_on_out_of_memory();
    return found ? *found : NULL;
}

static void make_judged(const marker *m, lmx_lock_info *lock)
{
    bool plain =
        m->rules->capacity == 1 && !m->rules->units && !m->rules->group && !m->rules->groups;
    lock->family = lmx_families[m->rules->readers.source ? LMX_RWLOCK
                                : plain                  ? LMX_MUTEX
                                                         : LMX_SEMAPHORE]
                       .name;
    lock->capacity = m->rules->capacity;
    lock->entries_only = !m->rules->patterns[SAYS_LEAVE].source;
}

static int64_t lock_for(marker *m, const char *resource)
{
    if (!resource)
        return m->base_lock;
    label *known = label_of(m, &m->resources, resource);
    if (!known->number && m->last_entry.count > MOST_RESOURCES) {
        m->has_too_many = true;
        return m->base_lock; /* which counts its entries, but does not judge them */
    }
    if (!known->number) {
        lmx_text name = {0};
        lmx_text_printf(&name, "%s%s%s", m->rules->name ? m->rules->name : "",
                        m->rules->name ? " " : "", resource);
        lmx_lock_info *lock = run_add_recorded_lock(m->run, name.at);
        lmx_text_free(&name);
        make_judged(m, lock);
        known->number = lock->id;
        LMX_PUSH(m->last_entry, 0);
    }
    return known->number;
}

static int group_for(marker *m, const char *name)
{
    label *known = name ? label_of(m, &m->groups, name) : NULL;
    if (known && !known->number)
        known->number = ++m->group_count;
    return known ? (int)known->number : 0;
}

/* ---- Events ---- */

static bool lets_others_on(const lmx_event *event)
{
    return event->kind == LMX_EVENT_SEND || (event->sync && event->sync->gives);
}

/* The rank's first event after `earliest`, before `limit` and from `time` on, that another rank
 * could hear of; or else `limit`. */
static size_t first_release(const marker *m, int rank, size_t earliest, size_t limit, double time)
{
    const lmx_event *events = m->run->log.events.at;
    const rank_state *state = &m->ranks[rank];
    size_t first = limit;
    for (size_t i = state->events.count;
         i-- > 0 && state->events.at[i] > earliest && events[state->events.at[i]].time >= time;)
        first = state->events.at[i] < limit && lets_others_on(&events[state->events.at[i]])
                    ? state->events.at[i]
                    : first;
    return first;
}

static lmx_event *insert_exit(marker *m, size_t release, const section *s, int units)
{
    lmx_event *exit = insertions_add(&m->added, m->run, release, release, LMX_EVENT_EXIT, s->lock);
    exit->units = units;
    exit->partial = units < s->units;
    return exit;
}

/* Many programs print their leave line just after their releases, so the section ends before those.
 */
static void leave(marker *m, const section_line *line)
{
    const lmx_event *note = &m->run->log.events.at[line->index];
    rank_state *state = &m->ranks[note->rank];
    int64_t lock = line->resource ? lock_for(m, line->resource) : LMX_NO_LOCK;
    int left = line->units                                                  ? line->units
               : m->rules->units || (m->rules->resource && !line->resource) ? INT32_MAX
                                                                            : 1;
    for (size_t i = state->open.count; left && i-- > 0;) {
        section *s = &state->open.at[i];
        if (lock != LMX_NO_LOCK && s->lock != lock)
            continue;
        int units = left < s->units ? left : s->units;
        size_t release = note->since > 0
                             ? first_release(m, note->rank, s->note, line->index, note->since)
                             : line->index;
        insert_exit(m, release, s, units);
        m->added.at[m->added.count - 1].before += release == line->index;
        m->added.at[m->added.count - 1].event.since = release == line->index ? 0 : note->since;
        left -= units;
        s->note = release == line->index ? release : release - 1;
        if (!(s->units -= units))
            memmove(s, s + 1, (--state->open.count - i) * sizeof *s);
    }
}

static bool enter(marker *m, const section_line *line, lmx_error *error)
{
    const lmx_event *events = m->run->log.events.at, *note = &events[line->index];
    rank_state *state = &m->ranks[note->rank];
    section s = {lock_for(m, line->resource), line->units ? line->units : 1, line->index};
    const lmx_lock_info *lock = run_lock(m->run, s.lock);
    bool is_mixed = line->resource && s.lock == m->base_lock;
    for (size_t i = 0; !m->rules->units && !is_mixed && i < state->open.count; i++)
        if (state->open.at[i].lock == s.lock &&
            events[state->open.at[i].note].thread == note->thread)
            return lmx_fail(error,
                            "%s enters twice with no leave line between, so a pattern must be "
                            "wrong:\n  %.200s\n  %.200s",
                            m->run->names[note->rank], events[state->open.at[i].note].text,
                            note->text);
    lmx_event *entry =
        insertions_add(&m->added, m->run, line->index + 1, line->index, LMX_EVENT_ENTER, s.lock);
    entry->units = s.units;
    entry->group = m->rules->groups ? m->rules->groups[note->rank] : group_for(m, line->group);
    if (m->rules->readers.source)
        entry->mode = pattern_matches(&m->rules->readers, note->text, NULL) ? LMX_READ : LMX_WRITE;
    state->asking = false;
    m->last_entry.at[s.lock - m->base_lock] = line->index;
    if (lock->entries_only)
        insertions_add(&m->added, m->run, line->index + 1, line->index, LMX_EVENT_EXIT, s.lock)
            ->units = s.units;
    else
        LMX_PUSH(state->open, s);
    return true;
}

static bool follow(marker *m, const section_line *line, lmx_error *error)
{
    rank_state *state = &m->ranks[m->run->log.events.at[line->index].rank];
    if (line->kind == SAYS_ENTER)
        return enter(m, line, error);
    if (line->kind == SAYS_LEAVE)
        leave(m, line);
    else if (!state->asking)
        insertions_add(&m->added, m->run, line->index + 1, line->index, LMX_EVENT_REQUEST,
                       lock_for(m, line->resource));
    state->asking |= line->kind == SAYS_REQUEST;
    return true;
}

static void presume_exits(marker *m, int rank)
{
    const rank_state *state = &m->ranks[rank];
    size_t end = m->run->log.events.count;
    for (size_t i = 0; i < state->open.count; i++) {
        const section *s = &state->open.at[i];
        size_t release = first_release(m, rank, s->note, end,
                                       m->run->failure ? 0 : m->run->seconds - LAST_MOMENT);
        if (release < m->last_entry.at[s->lock - m->base_lock])
            insert_exit(m, release, s, s->units)->text =
                "it seems to, but was stopped before it could say so";
    }
}

static bool walk(marker *m, const section_lines *found, lmx_error *error)
{
    bool judged = found->matched[SAYS_LEAVE] || !m->rules->patterns[SAYS_LEAVE].source ||
                  !rules_enter_twice(m->run, found);
    size_t next = 0;
    for (size_t i = 0; i < m->run->log.events.count; i++) {
        int rank = m->run->log.events.at[i].rank;
        if (rank != LMX_NOBODY)
            LMX_PUSH(m->ranks[rank].events, i);
        for (; next < found->lines.count && found->lines.at[next].index == i; next++)
            if (judged && !follow(m, &found->lines.at[next], error))
                return false;
    }
    for (int rank = 0;
         m->run->interrupted && !m->run->is_stuck && m->run->seconds > 0 && rank < m->run->size;
         rank++)
        presume_exits(m, rank);
    return true;
}

bool sections_prepare(lmx_run *run, lmx_error *error)
{
    const lmx_lock_info *program = run_program_lock(run);
    if (!program)
        run_add_recorded_lock(run, "");
    return !program ||
           (lmx_family_named(program->family) == LMX_CLOCKS &&
            program == &run->locks.at[run->locks.count - 1]) ||
           lmx_fail(error, "this file has its sections already; to choose others, show the folder "
                           "that was recorded");
}

bool sections_mark(lmx_run *run, const section_rules *rules, const section_lines *found,
                   lmx_error *error)
{
    lmx_lock_info *base =
        rules->name ? run_add_recorded_lock(run, rules->name) : run_program_lock(run);
    base->algorithm = rules->name ? "a lock of the program's" : base->algorithm;
    marker m = {run, rules, base->id, lmx_allocate((size_t)run->size, sizeof(rank_state))};
    LMX_PUSH(m.last_entry, 0);
    if (!rules->resource || !found->matched[SAYS_ENTER])
        make_judged(&m, base);
    bool valid = walk(&m, found, error);
    if (valid)
        insertions_apply(&m.added, run);
    if (m.has_too_many && !run->doubt) {
        lmx_error doubt;
        lmx_error_set(&doubt, "the resource has more than %d different values, which is the limit",
                      MOST_RESOURCES);
        run->doubt = lmx_arena_string(&run->log.strings, doubt.text);
    }
    for (int rank = 0; rank < run->size; rank++) {
        free(m.ranks[rank].open.at);
        free(m.ranks[rank].events.at);
    }
    while (m.resources)
        tdelete(*(void **)m.resources, &m.resources, by_name);
    while (m.groups)
        tdelete(*(void **)m.groups, &m.groups, by_name);
    free(m.ranks);
    free(m.added.at);
    free(m.last_entry.at);
    lmx_arena_free(&m.memory);
    return valid;
}
