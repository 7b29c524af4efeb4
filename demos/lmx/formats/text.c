/* --format text: the timeline. */
#include "formats/format.h"
#include "formats/lanes.h"
#include "formats/summary.h"
#include "render/excerpt.h"
#include "render/phrase.h"

enum { STEPS_BETWEEN_HEADINGS = 40, CLOCK_HEADING_WIDTH = 5, GAP = 2 };

typedef struct {
    const rendering *r;
    const lmx_run *run;
    terminal screen;
    lane_set lanes;
    int clock_width, steps_shown; /* the second since the last heading */
    lmx_text words, margin;
} timeline;

static void write_title(timeline *t)
{
    const lmx_run *run = t->run;
    terminal *f = &t->screen;
    lmx_text *about = &t->words;
    lmx_text_clear(about);
    if (run->locks.count == 1 && !run->locks.at[0].recorded)
        lmx_text_printf(about, "%s, ", run->locks.at[0].algorithm);
    if (run->mode == RUN_SIM)
        lmx_text_printf(about, "%d simulated process%s", run->size, run->size == 1 ? "" : "es");
    else
        lmx_text_printf(about, "%d MPI rank%s%s", run->size, lmx_plural((size_t)run->size),
                        run->is_explored         ? ", virtual time"
                        : run->mode != RUN_PACED ? ", real timing"
                                                 : "");
    terminal_add(f, BOLD, run->title);
    int start = f->width - lmx_text_width(about->at, about->count);
    if (f->column + GAP > start)
        terminal_end(f);
    else
        terminal_pad_to(f, start);
    terminal_add(f, PLAIN, about->at);
    terminal_end(f);
    if (t->lanes.step) {
        lmx_family family = run->locks.count
                                ? lmx_family_named(run->locks.at[run->locks.count - 1].family)
                                : LMX_MUTEX;
        family = family == LMX_CLOCKS && run->locks.count > 1 ? LMX_MUTEX : family;
        terminal_printf(f, FAINT, "%s   o receives   x lost   → sends", lmx_families[family].marks);
        terminal_end(f);
    }
}

static void write_folded(timeline *t)
{
    size_t count = 0;
    for (size_t i = 0; i < t->run->log.events.count; i++)
        count += t->run->log.events.at[i].kind == LMX_EVENT_INIT;
    if (!count || t->run->selected)
        return;
    terminal_printf(&t->screen, FAINT,
                    "%zu steps that only set locks up are left out; --all shows them", count);
    terminal_end(&t->screen);
}

static void write_heading(timeline *t)
{
    terminal_end(&t->screen);
    lanes_heading(&t->lanes, &t->screen);
    terminal_pad_to(&t->screen, t->lanes.width + 1 + t->clock_width - CLOCK_HEADING_WIDTH);
    terminal_add(&t->screen, BOLD, "clock");
    terminal_end(&t->screen);
}

/* Draws the lanes and the clock, and makes further lines continue the lanes. */
static void start_row(timeline *t, const lmx_event *event, bool with_clock)
{
    terminal *f = &t->screen;
    int text_column = t->lanes.width + 1 + t->clock_width + GAP;
    terminal_verbatim(f, lanes_draw(&t->lanes, f, event), t->lanes.width);
    if (with_clock && t->r->how->hidden & HIDE_CLOCKS && event->kind != LMX_EVENT_CLOCK)
        terminal_printf(f, FAINT, " %*s", t->clock_width, "___");
    else if (with_clock)
        terminal_printf(f, PLAIN, " %*llu", t->clock_width, (unsigned long long)event->clock);
    terminal_pad_to(f, text_column);
    lanes_apply(&t->lanes, event);
    lmx_text_clear(&t->margin);
    lmx_text_printf(&t->margin, "%s%*s", lanes_draw(&t->lanes, f, NULL),
                    text_column + GAP - t->lanes.width, "");
    terminal_set_margin(f, t->margin.at, text_column + GAP);
}

static void write_narration(timeline *t, const lmx_event *event)
{
    terminal *f = &t->screen;
    terminal_verbatim(f, lanes_draw(&t->lanes, f, NULL), t->lanes.width);
    terminal_end(f);
    start_row(t, event, false);
    terminal_add(f, NARRATION, "» ");
    terminal_add(f, NARRATION, event->text ? event->text : "");
    terminal_end(f);
}

/* What the step sent, and the variables that it changed. */
static void write_effects(timeline *t, size_t index)
{
    const lmx_event *event = &t->run->log.events.at[index];
    terminal *f = &t->screen;
    lmx_text sends = {0}, variables = {0};
    phrase_sends(&sends, t->run, index);
    phrase_variables(&variables, event->state, event->kind == LMX_EVENT_INIT);
    for (size_t i = index + 1, end = lmx_log_step_end(&t->run->log, index); i < end; i++) {
        const char *payload = t->run->log.events.at[i].payload;
        if (payload && strstr(payload, "\"token."))
            phrase_variables(&variables, payload, false);
    }
    int sends_width = sends.count ? lmx_text_width(sends.at, sends.count) + 2 : 0;
    int variables_width = variables.count ? lmx_text_width(variables.at, variables.count) : 0;
    int both = sends_width + variables_width + (sends.count && variables.count ? 2 * GAP : 0);
    if (both && f->column + 2 * GAP + both > f->width)
        terminal_break(f);
    if (sends.count) {
        terminal_pad_to(f, f->column > f->margin_width ? f->column + GAP : 0);
        terminal_printf(f, PLAIN, "→ %s", sends.at);
    }
    if (variables.count) {
        if (f->column + 2 * GAP + variables_width > f->width && f->column > f->margin_width)
            terminal_break(f);
        terminal_pad_to(f, f->column > f->margin_width ? f->column + 2 * GAP : 0);
        terminal_add(f, FAINT, variables.at);
    }
    lmx_text_free(&sends);
    lmx_text_free(&variables);
}

static void write_event(timeline *t, size_t index)
{
    const lmx_event *event = &t->run->log.events.at[index];
    terminal *f = &t->screen;
    bool grave = event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_DECIDE ||
                 event->kind == LMX_EVENT_DROP || event->kind == LMX_EVENT_CRASH ||
                 event->kind == LMX_EVENT_PARTITION;
    bool decides = event->kind == LMX_EVENT_RECEIVE || event->kind == LMX_EVENT_EXIT ||
                   event->kind == LMX_EVENT_REQUEST || event->kind == LMX_EVENT_TIMER;
    start_row(t, event, lmx_is_own_step(event));
    if (event->vector)
        terminal_printf(f, BOLD, "%s ",
                        t->r->how->hidden & HIDE_CLOCKS ? "[______]" : event->vector);
    lmx_text_clear(&t->words);
    phrase_event(&t->words, t->run, index);
    terminal_add(f, grave ? BAD : PLAIN, t->words.at);
    if (event->text)
        terminal_printf(f, event->kind == LMX_EVENT_NOTE ? NARRATION : PLAIN, ": %s", event->text);
    else if (decides && t->r->how->hidden & HIDE_REASONS)
        terminal_add(f, FAINT, ": ____________________");
    if (lmx_opens_step(event))
        write_effects(t, index);
    if (event->site && event->kind != LMX_EVENT_WAIT)
        terminal_printf(f, FAINT, "  [%s]", event->site->place);
    terminal_end(f);
}

/* A start with nothing to tell is left out. */
static bool is_silent(timeline *t, size_t index)
{
    const lmx_event *event = &t->run->log.events.at[index];
    if (event->kind == LMX_EVENT_INIT && t->r->how->folds_setup)
        return true;
    if (event->kind != LMX_EVENT_INIT || event->text ||
        lmx_log_step_end(&t->run->log, index) > index + 1)
        return false;
    lmx_text_clear(&t->words);
    phrase_variables(&t->words, event->state, true);
    return !t->words.count;
}

static void write_step(timeline *t, size_t index)
{
    const lmx_event *events = t->run->log.events.at;
    if (is_silent(t, index))
        return;
    t->screen.lock = events[index].lock == LMX_NO_LOCK && t->run->locks.count == 1
                         ? t->run->locks.at
                         : run_lock(t->run, events[index].lock);
    bool written = false;
    for (size_t i = index, end = lmx_log_step_end(&t->run->log, index); i < end; i++) {
        if (events[i].hidden || events[i].kind == LMX_EVENT_SEND) {
            lanes_apply(&t->lanes, &events[i]);
            continue;
        }
        if (t->steps_shown == STEPS_BETWEEN_HEADINGS && !written && t->lanes.step) {
            write_heading(t);
            t->steps_shown = 0;
        }
        if (events[i].kind == LMX_EVENT_SAY)
            write_narration(t, &events[i]);
        else
            write_event(t, i);
        written = true;
    }
    t->steps_shown += written;
}

static void write_lanes(timeline *t)
{
    const lmx_log *log = &t->run->log;
    size_t first = t->r->first_event;
    for (size_t i = 0; i < first; i++)
        lanes_apply(&t->lanes, &log->events.at[i]);
    if (first < log->events.count)
        write_heading(t);
    for (size_t i = first; i < log->events.count; i = lmx_log_step_end(log, i))
        write_step(t, i);
}

static void write_sections(timeline *t)
{
    const lmx_log *log = &t->run->log;
    int size = t->run->size;
    LMX_ARRAY(size_t) *steps = lmx_allocate((size_t)size + 1, sizeof *steps);
    for (size_t i = 0; i < log->events.count; i = lmx_log_step_end(log, i))
        LMX_PUSH(steps[log->events.at[i].rank + 1], i);
    for (int rank = LMX_NOBODY; rank < size; rank++) {
        if (rank != LMX_NOBODY) {
            terminal_end(&t->screen);
            terminal_printf(&t->screen, BOLD, "%s (rank %d)", t->run->names[rank], rank);
            terminal_end(&t->screen);
        }
        for (size_t i = 0; i < steps[rank + 1].count; i++)
            write_step(t, steps[rank + 1].at[i]);
        free(steps[rank + 1].at);
    }
    free(steps);
}

static void write_excerpt(timeline *t)
{
    const lmx_log *log = &t->run->log;
    bool *shown = excerpt_choose(t->run, t->r->verdict);
    if (!shown || t->run->selected) {
        free(shown);
        return;
    }
    terminal_end(&t->screen);
    terminal_add(&t->screen, BOLD, "The steps that led to it, with all others left out:");
    terminal_end(&t->screen);
    lanes_close(&t->lanes);
    lanes_open(&t->lanes, t->run, t->r->how->width);
    write_heading(t);
    t->steps_shown = 0;
    for (size_t i = 0, end; i < log->events.count; i = end) {
        end = lmx_log_step_end(log, i);
        if (shown[i])
            write_step(t, i);
        for (size_t skipped = i; !shown[i] && skipped < end; skipped++)
            lanes_apply(&t->lanes, &log->events.at[skipped]);
    }
    free(shown);
}

static bool render(const rendering *r, lmx_error *error)
{
    timeline t = {
        .r = r,
        .run = r->run,
        .screen = {r->out, r->how->width, r->how->coloured, .colours = palette_of(r->run)}};
    uint64_t latest = 0;
    for (size_t i = 0; i < r->run->log.events.count; i++)
        latest = r->run->log.events.at[i].clock > latest ? r->run->log.events.at[i].clock : latest;
    t.clock_width = snprintf(NULL, 0, "%*llu", CLOCK_HEADING_WIDTH, (unsigned long long)latest);
    lanes_open(&t.lanes, r->run, r->how->by_rank ? 0 : r->how->width);
    if (!r->first_event && !r->how->verdict_only)
        write_title(&t);
    if (r->how->folds_setup && !r->how->verdict_only)
        write_folded(&t);
    if (r->how->by_rank)
        write_sections(&t);
    else if (!r->how->verdict_only)
        write_lanes(&t);
    if (!(r->how->hidden & HIDE_SUMMARY)) {
        write_summary(&t.screen, r->run, r->verdict);
        write_excerpt(&t);
    }
    lanes_close(&t.lanes);
    terminal_free(&t.screen);
    lmx_text_free(&t.words);
    lmx_text_free(&t.margin);
    return true;
}

const output_format text_format = {"text", {".txt"}, render, .selects = true};
