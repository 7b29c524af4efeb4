#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "exploring/campaign.h"

#include "base/random.h"
#include "launch/child.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 2000000, HASTY_PATIENCE = 20000 };
enum { ENTRIES_A_RANK = 20, LEAST_EVENTS = 2000, FEWEST_EVENTS = 400, SLACK = 20 };
enum { MOST_WORKERS = 64, SLOTS = 1 << 20, HOPELESS_RUNS = 20, UNBUFFERED_RUNS = 8 };
enum { SHRINKING_RUNS = 300, SHRINKING_EVENTS = 2000000 };

typedef struct {
    _Atomic int64_t next, end; /* seeds */
    _Atomic int64_t runs, schedules, unmatched, first_passed;
    _Atomic bool is_broken;
    _Atomic uint32_t seen[SLOTS];
} tally;

void campaign_choose(trial *t, int64_t seed)
{
    explore_plan *plan = trial_plan(t);
    plan->seed = (uint64_t)seed;
    plan->kept_count = seed ? -1 : 0;
    plan->patience = PATIENCE;
}

/* ---- The calm run ---- */

/* Runs the program with no delays, and sets the limits of the later runs from what it does. */
static trial_result calibrate(campaign *c, trial *t)
{
    explore_plan *plan = trial_plan(t);
    campaign_choose(t, 0);
    plan->event_limit = plan->time_limit ? 0 : TRIAL_LONG_RUN;
    plan->calm_after = plan->should_end = 0;
    plan->habits = (explore_habits){0};
    plan->checks_linkage = true;
    trial_result result = trial_run(t);
    plan->checks_linkage = false;
    if (result != TRIAL_BROKEN && trial_outcome(t)->slow_loop[0] && c->show_slow_loop)
        c->show_slow_loop(trial_outcome(t)->slow_loop);
    if (result > TRIAL_UNMATCHED)
        return result;
    plan->habits = trial_outcome(t)->habits;
    c->is_endless = trial_outcome(t)->was_stopped && !plan->time_limit;
    if (c->is_endless) {
        int64_t enough = t->fewest_entries
                             ? TRIAL_LONG_RUN * ENTRIES_A_RANK / (int64_t)t->fewest_entries
                             : LEAST_EVENTS;
        plan->event_limit = enough < FEWEST_EVENTS    ? FEWEST_EVENTS
                            : enough > TRIAL_LONG_RUN ? TRIAL_LONG_RUN
                                                      : enough;
        plan->habits.events = plan->calm_after = plan->event_limit / 2;
        plan->habits.messages = plan->habits.messages * plan->calm_after / TRIAL_LONG_RUN;
        plan->habits.points = plan->habits.points * plan->calm_after / TRIAL_LONG_RUN;
    } else if (!plan->time_limit) {
        plan->calm_after = SLACK * plan->habits.events + LEAST_EVENTS;
        plan->event_limit = plan->calm_after +
                            (plan->calm_after > TRIAL_LONG_RUN ? plan->calm_after : TRIAL_LONG_RUN);
        plan->should_end = true;
    }
    return result;
}

/* ---- The others ---- */

static void lower(_Atomic int64_t *value, int64_t to)
{
    for (int64_t now = *value; to < now && !atomic_compare_exchange_weak(value, &now, to);)
        continue;
}

/* Counts the different schedules, in a hash table that the workers share. Once that is half full,
 * the count stays where it is. */
static void note_schedule(tally *all, uint64_t schedule)
{
    uint32_t mark = (uint32_t)(schedule >> 32) | 1;
    for (uint64_t at = schedule; all->schedules < SLOTS / 2; at++) {
        uint32_t found = 0;
        all->schedules += atomic_compare_exchange_strong(&all->seen[at % SLOTS], &found, mark);
        if (!found || found == mark)
            return;
    }
}

static void work(const campaign *c, trial *t, tally *all, bool shows_progress)
{
    for (int64_t seed;
         (!all->runs || lmx_now() < c->deadline) && (seed = all->next++) < all->end;) {
        campaign_choose(t, seed);
        trial_result result = trial_run(t);
        if (result == TRIAL_BROKEN) {
            all->is_broken = true;
            all->next = INT64_MAX / 2;
            return;
        }
        if (result > TRIAL_UNMATCHED) {
            lower(&all->end, seed);
            return;
        }
        all->runs++;
        all->unmatched += result == TRIAL_UNMATCHED;
        if (result == TRIAL_PASSED) {
            note_schedule(all, lmx_scramble(trial_outcome(t)->schedule));
            lower(&all->first_passed, seed);
        }
        if (all->unmatched == all->runs && all->runs >= HOPELESS_RUNS)
            all->next = INT64_MAX / 2;
        if (shows_progress && c->show_progress)
            c->show_progress(all->runs);
    }
}

static void help(const campaign *c, trial *t, tally *all, int core)
{
    const explore_plan *plan = trial_plan(t);
    explorer_keep_to_core(core);
    close(t->explorer.socket);
    if (trial_open(t)) {
        memcpy(trial_plan(t), plan, offsetof(explore_plan, kept));
        work(c, t, all, false);
    }
    explorer_close(&t->explorer);
    _exit(0);
}

void campaign_run(campaign *c, trial *t)
{
    pid_t helpers[MOST_WORKERS];
    int count = 0;
    c->seed = 0;
    if ((c->result = calibrate(c, t)) > TRIAL_UNMATCHED ||
        trial_outcome(t)->has_read_input > c->has_input)
        return;
    tally *all = mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED)
        lmx_on_out_of_memory();
    if (c->most_runs > 1) /* so that it takes its memory now, and not run by run */
        memset(all, 0, sizeof *all);
    all->next = c->first_seed;
    all->end = all->first_passed = c->first_seed + c->most_runs;
    while (count + 1 < c->cores && count + 1 < c->most_runs && count < MOST_WORKERS &&
           (helpers[count] = child_fork_helper()) >= 0)
        if (!helpers[count++])
            help(c, t, all, count);
    work(c, t, all, true);
    for (int status; count; all->is_broken |= status != 0)
        while (waitpid(helpers[--count], &status, 0) < 0 && errno == EINTR)
            count++;
    bool has_failed = all->end<c->first_seed + c->most_runs, has_passed = all->runs> all->unmatched;
    c->seed = has_failed ? all->end : has_passed ? all->first_passed : c->first_seed;
    c->result = has_failed       ? TRIAL_FAILED
                : all->is_broken ? TRIAL_BROKEN
                : has_passed     ? TRIAL_PASSED
                                 : TRIAL_UNMATCHED;
    c->runs = has_failed ? all->end - c->first_seed + 1 : all->runs;
    c->schedules = all->schedules;
    c->unmatched = all->unmatched;
    munmap(all, sizeof *all);
}

bool campaign_needs_buffering(const campaign *c, trial *t)
{
    explore_plan *plan = trial_plan(t);
    bool hangs = false, was_unbuffered = plan->has_no_buffering;
    plan->has_no_buffering = true;
    for (int64_t run = 0; !was_unbuffered && !hangs && run < UNBUFFERED_RUNS && run < c->runs;
         run++) {
        campaign_choose(t, c->first_seed + run);
        plan->patience = HASTY_PATIENCE;
        hangs = trial_run(t) == TRIAL_FAILED && t->failures >> PROPERTY_COUNT & 1;
        if (hangs && trial_outcome(t)->habits.polls) {
            plan->patience = PATIENCE;
            hangs = trial_run(t) == TRIAL_FAILED;
        }
    }
    plan->has_no_buffering = was_unbuffered;
    return hangs;
}

/* ---- Shrinking ---- */

typedef LMX_ARRAY(uint32_t) id_list;

static int by_id(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* In the order of their times. */
static void take_ids(id_list *ids, const explore_outcome *outcome)
{
    ids->count = 0;
    for (int i = 0; i < outcome->delay_count && i < EXPLORE_MOST_DELAYS; i++)
        LMX_PUSH(*ids, outcome->delays[i].id);
}

static void keep_all_but(explore_plan *plan, const id_list *ids, size_t from, size_t to)
{
    plan->kept_count = 0;
    for (size_t i = 0; i < ids->count; i++)
        if (i < from || i >= to)
            plan->kept[plan->kept_count++] = ids->at[i];
    qsort(plan->kept, (size_t)plan->kept_count, sizeof *plan->kept, by_id);
}

/* Leaves out one part of the delays at a time, the latest first, and keeps each change after which
 * the run still fails in the same way. Then it does the same with parts of half the size. The
 * budget is in runs and events, and not in time, so that a replay shrinks in the same way. */
trial_result campaign_shrink(trial *t)
{
    explore_plan *plan = trial_plan(t);
    unsigned failures = t->failures & -t->failures, ways = t->failures >> PROPERTY_COUNT;
    int64_t runs = 0, events = 0;
    id_list ids = {0};
    take_ids(&ids, trial_outcome(t));
    plan->patience = HASTY_PATIENCE;
    for (size_t part = ids.count; part && ids.count;) {
        bool has_shrunk = false;
        for (size_t to = ids.count, from; to && runs < SHRINKING_RUNS && events < SHRINKING_EVENTS;
             to = from < ids.count ? from : ids.count) {
            from = to > part ? to - part : 0;
            keep_all_but(plan, &ids, from, to);
            trial_result result = trial_run(t);
            runs += result == TRIAL_BROKEN ? SHRINKING_RUNS : 1;
            events += trial_outcome(t)->habits.events;
            if (result == TRIAL_FAILED && t->failures & failures &&
                (failures < 1U << PROPERTY_SERVICE || t->failures >> PROPERTY_COUNT == ways)) {
                take_ids(&ids, trial_outcome(t));
                has_shrunk = true;
            }
        }
        part = part == 1 ? has_shrunk && ids.count > 1
                         : ((part < ids.count ? part : ids.count) + 1) / 2;
    }
    keep_all_but(plan, &ids, 0, 0);
    free(ids.at);
    plan->patience = PATIENCE;
    trial_result result = trial_run(t);
    if (result == TRIAL_FAILED || result == TRIAL_BROKEN)
        return result;
    campaign_choose(t, (int64_t)plan->seed);
    return trial_run(t);
}
