#include "render/lock_costs.h"

#include "report/write.h"

#include <stdio.h>

enum { MOST_ROWS_ON_A_PAGE = 100 };

/* A wait or hold that has begun. */
typedef struct {
    const lmx_event *event;
    const lmx_lock_info *lock;
    size_t step;
    int units;
} stretch;

typedef LMX_ARRAY(stretch) stretches;

typedef struct {
    const lmx_run *run;
    lmx_report *report;
    cost_spans *spans;
    lmx_figures **rows; /* by lock; NULL for one that is left out */
    lmx_member *members;
    stretches *open; /* by rank, the oldest first */
    bool has_unfinished;
} tally;

static int64_t nanoseconds(double seconds)
{
    return seconds > 0 ? (int64_t)((seconds < 1e6 ? seconds : 1e6) * 1e9 + 0.5) : 0;
}

static bool is_reported(const lmx_lock_info *lock)
{
    return !lock->recorded && !lock->hidden && lmx_families[lmx_family_named(lock->family)].is_lock;
}

static void add_row(tally *t, const lmx_lock_info *lock)
{
    lmx_figures f = {lock_costs_row(lock), .locks = lock->array ? lock->array : 1,
                     .ranks = lock->members.count, .longest_hold = -1};
    lmx_text name = {0};
    run_name_lock(&name, t->run, lock);
    if (lock->array && strrchr(name.at, '['))
        *strrchr(name.at, '[') = '\0';
    snprintf(f.name, sizeof f.name, "%s", name.at);
    snprintf(f.kind, sizeof f.kind, "%s", lock->family);
    LMX_PUSH(*t->report, f);
    lmx_text_free(&name);
}

/* The locks are in the order of their ids, so an array's are side by side. */
static void add_rows(tally *t)
{
    lmx_report *report = t->report;
    const lmx_lock_info *locks = t->run->locks.at;
    for (size_t i = 0; i < t->run->locks.count; i++)
        if (is_reported(&locks[i]) &&
            (!report->count || report->at[report->count - 1].id != lock_costs_row(&locks[i])))
            add_row(t, &locks[i]);
    for (size_t i = 0, row = 0; report->count && i < t->run->locks.count; i++) {
        if (!is_reported(&locks[i]))
            continue;
        row += report->at[row].id != lock_costs_row(&locks[i]);
        t->rows[i] = &report->at[row];
        t->members[i].index = locks[i].index;
    }
}

static stretch *find(const tally *t, const lmx_event *event, lmx_event_kind kind)
{
    stretches *open = &t->open[event->rank];
    for (size_t i = 0; i < open->count; i++) {
        const lmx_event *began = open->at[i].event;
        if (began->kind == kind && began->lock == event->lock &&
            began->range.first == event->range.first && began->range.last == event->range.last)
            return &open->at[i];
    }
    return NULL;
}

static void forget(tally *t, stretch *s)
{
    stretches *open = &t->open[s->event->rank];
    memmove(s, s + 1, (--open->count - (size_t)(s - open->at)) * sizeof *s);
}

static void finish(tally *t, stretch *s, double time)
{
    size_t lock = (size_t)(s->lock - t->run->locks.at);
    lmx_figures *f = t->rows[lock];
    int64_t length = nanoseconds(time - s->event->time);
    bool is_hold = s->event->kind == LMX_EVENT_ENTER;
    *(is_hold ? &t->members[lock].holding : &t->members[lock].waiting) += length;
    if (!is_hold && length > f->longest_wait)
        f->longest_wait = length;
    if (is_hold && length > f->longest_hold) {
        f->longest_hold = length;
        f->holder = s->event->rank;
        lmx_text_clear(&f->site);
        lmx_text_add(&f->site, s->event->site ? s->event->site->place : "");
    }
    if (t->spans)
        LMX_PUSH(*t->spans, (cost_span){s->lock, s->event->rank, is_hold, s->event->time, time});
    forget(t, s);
}

static void finish_all(tally *t, int rank, double time)
{
    while (t->open[rank].count)
        finish(t, t->open[rank].at, time);
}

/* An entry in the very step of its request has not waited. An urgent try is made within another
 * wait, which only its entry ends. */
static void follow(tally *t, const lmx_event *event, const lmx_lock_info *lock, size_t step)
{
    size_t at = (size_t)(lock - t->run->locks.at);
    bool enters = event->kind == LMX_EVENT_ENTER;
    stretch *s = lmx_ends_request(event) ? find(t, event, LMX_EVENT_REQUEST) : NULL;
    if (s && event->kind == LMX_EVENT_REFUSE && !s->event->trying)
        return;
    if (s && enters && s->step == step) {
        forget(t, s);
    } else if (s) {
        if (enters)
            lmx_figures_count_wait(t->rows[at], nanoseconds(event->time - s->event->time));
        finish(t, s, event->time);
    }
    t->members[at].entries += enters;
    if (enters || (event->kind == LMX_EVENT_REQUEST && !event->urgent))
        LMX_PUSH(t->open[event->rank], (stretch){event, lock, step, event->units});
    for (int units = event->kind == LMX_EVENT_EXIT ? event->units : 0;
         units > 0 && (s = find(t, event, LMX_EVENT_ENTER));) {
        int given = units < s->units ? units : s->units;
        units -= given;
        if ((s->units -= given) <= 0)
            finish(t, s, event->time);
    }
}

static void follow_all(tally *t)
{
    const lmx_run *run = t->run;
    size_t *steps = lmx_allocate((size_t)run->size, sizeof *steps);
    double end = 0;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        const lmx_lock_info *lock = run_lock(run, event->lock);
        end = event->time > end ? event->time : end;
        if (event->rank == LMX_NOBODY)
            continue;
        steps[event->rank] += lmx_opens_step(event);
        if (event->kind == LMX_EVENT_CRASH)
            finish_all(t, event->rank, event->time);
        else if (lock && t->rows[lock - run->locks.at])
            follow(t, event, lock, steps[event->rank]);
    }
    for (int rank = 0; rank < run->size; rank++) {
        t->has_unfinished |= t->open[rank].count > 0;
        finish_all(t, rank, end);
        free(t->open[rank].at);
    }
    free(steps);
}

const char *lock_costs_find(const lmx_run *run, lmx_report *report, cost_spans *spans)
{
    if (run->mode != RUN_TRACE)
        return NULL;
    tally t = {run,
               report,
               spans,
               lmx_allocate(run->locks.count, sizeof(lmx_figures *)),
               lmx_allocate(run->locks.count, sizeof(lmx_member)),
               lmx_allocate((size_t)run->size, sizeof(stretches))};
    add_rows(&t);
    if (report->count)
        follow_all(&t);
    for (size_t i = 0; i < run->locks.count; i++)
        if (t.rows[i])
            lmx_figures_add(t.rows[i], t.members[i]);
    lmx_report_settle(report);
    free(t.rows);
    free(t.members);
    free(t.open);
    return t.has_unfinished ? "Some waits or holds never ended. They count only up to the last "
                              "event of the trace."
                            : NULL;
}

/* ---- For the page ---- */

static void add_table(lmx_text *out, const lmx_report *report)
{
    table t = {0};
    lmx_report_tabulate(report, MOST_ROWS_ON_A_PAGE, &t);
    lmx_text_add(out, "\"table\":[");
    for (size_t i = 0; i < t.cells.count; i++) {
        lmx_text_add(out, i % t.columns ? "," : i ? "],[" : "[");
        lmx_text_add_json(out, t.cells.at[i]);
    }
    lmx_text_add(out, "]],\"rows\":[");
    for (size_t i = 0; i < report->count; i++)
        lmx_text_printf(out, "%s%lld", i ? "," : "", (long long)report->at[i].id);
    lmx_text_add(out, "]");
    lmx_table_free(&t);
}

void lock_costs_add_json(lmx_text *out, const lmx_run *run)
{
    lmx_report report = {0};
    cost_spans spans = {0};
    const char *caveat = lock_costs_find(run, &report, &spans);
    if (report.count) {
        lmx_text_add(out, ",\"costs\":{");
        add_table(out, &report);
        lmx_write_string(out, "caveat", caveat);
        lmx_text_add(out, ",\"spans\":[");
        for (size_t i = 0; i < spans.count; i++) {
            const cost_span *s = &spans.at[i];
            lmx_text_printf(out, "%s{\"row\":%lld,\"lock\":%lld,\"rank\":%d,\"holds\":%s",
                            i ? "," : "", (long long)lock_costs_row(s->lock),
                            (long long)s->lock->id, s->rank, s->is_hold ? "true" : "false");
            lmx_write_decimal(out, "from", s->from);
            lmx_write_decimal(out, "to", s->to);
            lmx_text_add(out, "}");
        }
        lmx_text_add(out, "]}");
    }
    lmx_report_free(&report);
    free(spans.at);
}
