#include "figures/run_figures.h"

#include "render/geometry.h"
#include "render/phrase.h"

#include <math.h>

enum {
    COLUMN = 64,
    ROW = 76,
    TOP = 92,
    LEGEND_ROW = 22,
    SMALL = 11,
    NAME = 14,
    WIDEST_COLUMN = 200
};

typedef struct {
    picture *picture;
    const lmx_run *run;
    const lmx_event *events;
    int *columns, *slides; /* by event */
    double left, right, column;
    LMX_ARRAY(const lmx_message_type *) types; /* of all locks, each name once */
    lmx_text words;
} drawing;

static point place_of(const drawing *d, size_t index)
{
    return (point){d->left + (d->columns[index] + 0.5) * d->column,
                   TOP + d->events[index].rank * ROW};
}

static int type_number(drawing *d, const lmx_event *event)
{
    for (size_t i = 0; i < d->types.count; i++)
        if (strcmp(d->types.at[i]->name, event->type) == 0)
            return (int)i;
    const lmx_lock_info *lock = run_lock(d->run, event->lock);
    LMX_PUSH(d->types, &lock->types[run_type_index(lock, event->type)]);
    return (int)d->types.count - 1;
}

static bool label(drawing *d, point at, int colour, const char *role)
{
    return picture_label(d->picture, (shape){TEXT, at, .size = SMALL, colour, PAPER,
                                             .text = lmx_text_string(&d->words), role});
}

/* Off the lanes, and clear of other labels. Where there is no room, the legend must do. */
static void label_arrow(drawing *d, point from, point to, const char *type)
{
    static const double shares[] = {0.5, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6};
    for (int i = 0; i < LMX_LENGTH(shares); i++) {
        point at = between(from, to, shares[i]);
        if (((int)at.y - TOP + 14) % ROW > 28 &&
            label(d, (point){at.x, at.y + 4},
                  colour_of_number(type_colour(&d->picture->colours, type)), "type"))
            return;
    }
}

static void draw_messages(drawing *d, bool labels)
{
    for (size_t i = 0; i < d->run->log.events.count; i++) {
        const lmx_event *event = &d->events[i];
        if (d->run->graph.send_of[i] == NO_EVENT || event->kind == LMX_EVENT_DUPLICATE ||
            !event->type)
            continue;
        point from = place_of(d, (size_t)d->run->graph.send_of[i]), to = place_of(d, i);
        bool lost = event->kind == LMX_EVENT_DROP;
        d->picture->from_step = d->slides[i];
        lmx_text_clear(&d->words);
        phrase_message(&d->words, d->run, i);
        if (labels)
            label_arrow(d, from, between(from, to, lost ? 0.8 : 1), event->type);
        else
            picture_message(d->picture, from, to, event->type, type_number(d, event), lost);
    }
}

static void draw_lane(drawing *d, int rank)
{
    point from = {d->left, TOP + rank * ROW};
    int sections = 0, requests = 0,
        last_slide = d->run->log.events.count ? d->slides[d->run->log.events.count - 1] : 0;
    bool crashed = false;
    d->picture->from_step = 0;
    picture_add(d->picture, (shape){TEXT,
                                    {from.x - 10, from.y + 5},
                                    .size = NAME,
                                    INK,
                                    .text = d->run->names[rank],
                                    "name",
                                    END,
                                    true});
    picture_add(d->picture, (shape){LINE, from, {d->right, from.y}, 1.5, RULE});
    for (size_t i = 0; i <= d->run->log.events.count; i++) {
        const lmx_event *event = i < d->run->log.events.count ? &d->events[i] : NULL;
        if (event && event->rank != rank)
            continue;
        point to = event ? place_of(d, i) : (point){d->right, from.y};
        d->picture->from_step = event ? d->slides[i] : last_slide;
        if (to.x > from.x && (crashed || sections > 0 || requests > 0))
            picture_add(d->picture,
                        crashed ? (shape){LINE, from, to, 2, PALE, .role = "dead"}
                        : sections > 0
                            ? (shape){LINE, from, to, 10, RED, .role = "inside"}
                            : (shape){LINE, from, to, 4, INK, .dashes = "2 4", .role = "waiting"});
        from = to;
        if (event)
            lmx_follow_phase(event, &requests, &sections, &crashed);
    }
}

/* What stands above a step's dot, or under it. */
static const char *caption(drawing *d, const lmx_event *event)
{
    lmx_text_clear(&d->words);
    if (event->kind == LMX_EVENT_DECIDE) {
        lmx_text_add(&d->words, "◆ ");
        phrase_decision(&d->words, d->run, event);
    } else if (event->vector) {
        lmx_text_add(&d->words, event->vector);
    } else {
        lmx_text_printf(&d->words, "%llu", (unsigned long long)event->clock);
    }
    return d->words.at;
}

static void draw_steps(drawing *d, bool with_clocks)
{
    for (size_t i = 0; i < d->run->log.events.count; i++) {
        const lmx_event *event = &d->events[i];
        point at = place_of(d, i);
        d->picture->from_step = d->slides[i];
        caption(d, event);
        if (event->kind == LMX_EVENT_DECIDE) {
            label(d, (point){at.x, at.y + 22}, INK, "decision");
        } else if (event->kind == LMX_EVENT_CRASH) {
            picture_text(d->picture, (point){at.x, at.y + 7}, 20, MIDDLE, RED, "✕");
        } else if (lmx_is_own_step(event)) {
            if (with_clocks)
                label(d, (point){at.x + 9, at.y - 9}, INK, "clock");
            lmx_text_clear(&d->words);
            phrase_step(&d->words, d->run, i);
            picture_add(d->picture,
                        (shape){DISC, at, .size = 3, INK, INK, .text = lmx_text_string(&d->words)});
        }
    }
}

static void draw_legend(drawing *d)
{
    double y = TOP + d->run->size * ROW - LEGEND_ROW;
    d->picture->from_step = 0;
    for (int type = 0; type < (int)d->types.count; type++, y += LEGEND_ROW) {
        const lmx_message_type *t = d->types.at[type];
        picture_message(d->picture, (point){16, y}, (point){70, y}, t->name, type, false);
        lmx_text_clear(&d->words);
        lmx_text_printf(&d->words, "%s%s%s", t->name, t->meaning ? ": " : "",
                        t->meaning ? t->meaning : "");
        picture_text(d->picture, (point){72, y + 4}, 12, START, INK, d->words.at);
    }
    picture_text(
        d->picture, (point){16, y + 4}, 12, START, SOFT,
        "Red bar: inside, or active. Dotted line: waiting. ◆: decides. Numbers: logical clocks.");
}

void draw_heading(picture *p, const lmx_run *run)
{
    picture_add(p,
                (shape){TEXT, {16, 28}, .size = 17, INK, .text = run->title, "title", START, true});
    if (run->locks.count == 1)
        picture_text(p, (point){16, 48}, 12, START, SOFT, run->locks.at[0].algorithm);
}

void draw_space_time(picture *p, const lmx_run *run, bool with_clocks)
{
    size_t count = run->log.events.count;
    drawing d = {p,
                 run,
                 run->log.events.at,
                 run_columns(run),
                 lmx_allocate(count, sizeof(int)),
                 .column = COLUMN};
    for (int rank = 0; rank < run->size; rank++)
        d.left = fmax(d.left, 26 + label_width(run->names[rank], NAME, true));
    for (size_t i = 0; i < count; i++) {
        const lmx_event *event = &d.events[i];
        d.slides[i] =
            (i ? d.slides[i - 1] : 1) + (lmx_is_own_step(event) && event->kind != LMX_EVENT_INIT);
        d.column =
            fmax(d.column, fmin(WIDEST_COLUMN, 6 + label_width(caption(&d, event), SMALL, false)));
    }
    d.right = count ? place_of(&d, count - 1).x + d.column / 2 : d.left + COLUMN;
    draw_heading(p, run);
    for (int rank = 0; rank < run->size; rank++)
        draw_lane(&d, rank);
    draw_messages(&d, false);
    draw_steps(&d, with_clocks);
    draw_messages(&d, true);
    draw_legend(&d);
    free(d.columns);
    free(d.slides);
    free(d.types.at);
    lmx_text_free(&d.words);
}
