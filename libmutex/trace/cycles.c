/* Deadlocks between locks: threads that each wait, with no time limit, for what another holds. */
#include "trace/phrase.h"
#include "trace/verify.h"

typedef struct {
    size_t lock; /* a position among the run's */
    int64_t units;
} holding;

typedef struct {
    int rank;
    holding wanted, *held;
    int held_count;
    bool stuck, seen;
} sleeper;

typedef LMX_ARRAY(sleeper) sleeper_list;

static size_t position_of(const lmx_run *run, const lmx_lock_info *lock)
{
    return (size_t)(lock - run->locks.at);
}

static sleeper read_wait(const lmx_run *run, const lmx_event *wait, lmx_arena *memory)
{
    const json *list = json_parse(wait->value, memory);
    sleeper s = {wait->rank, {position_of(run, run_lock(run, wait->lock)), wait->units}};
    s.stuck = true;
    s.held = lmx_arena_allocate(memory, list ? (size_t)list->count : 0, sizeof *s.held);
    JSON_EACH (item, list) {
        int64_t id, units;
        if (json_integer(json_member(item, "lock"), 0, JSON_LARGEST_EXACT, &id) &&
            json_integer(json_member(item, "units"), 1, LMX_MOST_UNITS, &units) &&
            run_lock(run, id))
            s.held[s.held_count++] = (holding){position_of(run, run_lock(run, id)), units};
    }
    return s;
}

/* The waits that no entry has ended. */
static sleeper_list find_sleepers(const lmx_run *run, lmx_arena *memory)
{
    LMX_ARRAY(const lmx_event *) open = {0};
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_WAIT)
            LMX_PUSH(open, event);
        for (size_t j = open.count; event->kind == LMX_EVENT_ENTER && j-- > 0;)
            if (open.at[j]->rank == event->rank && open.at[j]->lock == event->lock)
                open.at[j] = open.at[--open.count];
    }
    sleeper_list sleepers = {0};
    for (size_t i = 0; i < open.count; i++)
        LMX_PUSH(sleepers, read_wait(run, open.at[i], memory));
    free(open.at);
    return sleepers;
}

static void count_held(const sleeper *s, int64_t *frozen, int sign)
{
    for (int i = 0; i < s->held_count; i++)
        frozen[s->held[i].lock] += sign * s->held[i].units;
}

/* Whoever could be served from units that no stuck thread holds is not stuck. */
static void reduce(const lmx_run *run, sleeper_list sleepers)
{
    int64_t *frozen = lmx_allocate(run->locks.count, sizeof *frozen);
    for (size_t i = 0; i < sleepers.count; i++)
        count_held(&sleepers.at[i], frozen, 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < sleepers.count; i++) {
            sleeper *s = &sleepers.at[i];
            int64_t taken = frozen[s->wanted.lock];
            if (!s->stuck ||
                (taken && taken + s->wanted.units > run->locks.at[s->wanted.lock].capacity))
                continue;
            s->stuck = false;
            count_held(s, frozen, -1);
            changed = true;
        }
    }
    free(frozen);
}

/* A stuck thread always has one. */
static sleeper *blocker_of(sleeper_list sleepers, const sleeper *s)
{
    for (sleeper *other = sleepers.at;; other++)
        for (int i = 0; other->stuck && i < other->held_count; i++)
            if (other->held[i].lock == s->wanted.lock)
                return other;
}

static void tell_cycle(const lmx_run *run, sleeper_list sleepers, sleeper *start, lmx_text *text)
{
    for (; !start->seen; start = blocker_of(sleepers, start))
        start->seen = true;
    for (sleeper *s = blocker_of(sleepers, start), *first = start; s != first;
         s = blocker_of(sleepers, s))
        start = s->rank < start->rank ? s : start;
    lmx_text path = {0};
    lmx_text_add(text, "deadlock between locks");
    const sleeper *s = start;
    do {
        lmx_text_printf(text, "\n%s waits for ", run->names[s->rank]);
        phrase_lock(text, run, &run->locks.at[s->wanted.lock]);
        s = blocker_of(sleepers, s);
        lmx_text_printf(text, ", which %s holds", run->names[s->rank]);
        lmx_text_printf(&path, " → %s", run->names[s->rank]);
    } while (s != start);
    lmx_text_printf(text, "\nthe cycle: %s%s", run->names[start->rank], path.at);
    lmx_text_free(&path);
}

void verify_cycles(const lmx_run *run, run_verdict *verdict)
{
    sleeper_list sleepers = find_sleepers(run, &verdict->memory);
    reduce(run, sleepers);
    const char *told = NULL;
    for (size_t i = 0; i < sleepers.count; i++) {
        if (!sleepers.at[i].stuck)
            continue;
        if (!told) {
            lmx_text text = {0};
            tell_cycle(run, sleepers, &sleepers.at[i], &text);
            told = lmx_arena_string(&verdict->memory, text.at);
            lmx_text_free(&text);
        }
        verdict->locks[sleepers.at[i].wanted.lock].findings[PROPERTY_SERVICE] =
            (finding){.judged = true, .violated = true, .text = told};
    }
    free(sleepers.at);
}
