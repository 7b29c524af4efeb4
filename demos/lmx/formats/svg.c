/* --format svg: the space-time diagram, for slides and reports. */
#include "formats/format.h"
#include "formats/terminal.h"
#include "render/geometry.h"
#include "render/phrase.h"

enum {
    MOST_EVENTS = 20000,
    COLUMN = 64,
    ROW = 76,
    TOP = 92,
    LETTER = 8,
    LEGEND_ROW = 22,
    NEARBY = 64
};

static const char *const colours[] = {"#0b62c4", "#0a7d4f", "#9437b8", "#b35c00",
                                      "#0a7c8c", "#c2185b", "#5d6b00", "#555"};
static const char *const dashes[] = {"none", "8 3", "2 3", "10 3 2 3", "4 4", "14 4"};

typedef struct {
    double x, y, width;
} box;

typedef struct {
    const rendering *r;
    FILE *out;
    const lmx_event *events;
    int *columns;
    int left, right;
    LMX_ARRAY(const lmx_message_type *) types; /* of all locks, each name once */
    LMX_ARRAY(box) labels;
    lmx_text words;
} drawing;

static void put_text(FILE *out, const char *text)
{
    for (uint32_t c; *text;) {
        int length = lmx_utf8_decode(text, &c);
        if (!length || lmx_is_control(c) || c == 0xfffe || c == 0xffff)
            fputc(' ', out);
        else if (c == '<' || c == '>' || c == '&')
            fprintf(out, "&#%u;", c);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length ? length : 1;
    }
}

static void label(drawing *d, double x, double y, const char *class, const char *colour,
                  const char *text)
{
    fprintf(d->out, "<text x='%.0f' y='%.0f' class='%s' fill='%s'>", x, y, class, colour);
    put_text(d->out, text);
    fputs("</text>\n", d->out);
}

static int x_of(const drawing *d, size_t index)
{
    return d->left + COLUMN / 2 + d->columns[index] * COLUMN;
}

static int y_of(int rank)
{
    return TOP + rank * ROW;
}

static int type_number(drawing *d, const lmx_event *event)
{
    for (size_t i = 0; i < d->types.count; i++)
        if (strcmp(d->types.at[i]->name, event->type) == 0)
            return (int)i;
    const lmx_lock_info *lock = run_lock(d->r->run, event->lock);
    LMX_PUSH(d->types, &lock->types[run_type_index(lock, event->type)]);
    return (int)d->types.count - 1;
}

static void arrow(drawing *d, box from, box to, int type, bool lost)
{
    fprintf(d->out,
            "<path d='M%.0f %.0fL%.0f %.0f' stroke='%s' stroke-dasharray='%s' "
            "marker-end='url(#%s%d)'/>\n",
            from.x, from.y, to.x, to.y, colours[type % LMX_LENGTH(colours)],
            dashes[type % LMX_LENGTH(dashes)], lost ? "lost" : "head", type % LMX_LENGTH(colours));
}

/* Off the lanes, and clear of recent labels. Where there is no room, the legend must do. */
static void label_arrow(drawing *d, box from, box to, int type)
{
    static const double places[] = {0.5, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6};
    for (int i = 0; i < LMX_LENGTH(places); i++) {
        box b = {from.x + (to.x - from.x) * places[i], from.y + (to.y - from.y) * places[i],
                 7.0 * text_width(d->words.at, d->words.count)};
        bool clear = ((int)b.y - TOP + 20) % ROW > 30;
        for (size_t j = d->labels.count; clear && j-- > 0 && j + NEARBY > d->labels.count;) {
            box other = d->labels.at[j];
            clear = abs((int)(other.y - b.y)) > 13 ||
                    2 * abs((int)(other.x - b.x)) > other.width + b.width;
        }
        if (clear) {
            LMX_PUSH(d->labels, b);
            label(d, b.x, b.y + 4, "type", colours[type % LMX_LENGTH(colours)], d->words.at);
            return;
        }
    }
}

static void draw_messages(drawing *d, bool labels)
{
    const lmx_run *run = d->r->run;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &d->events[i];
        if (run->graph.send_of[i] == NO_EVENT || event->kind == LMX_EVENT_DUPLICATE)
            continue;
        size_t send = (size_t)run->graph.send_of[i];
        box from = {x_of(d, send), y_of(d->events[send].rank)},
            to = {x_of(d, i), y_of(event->rank)};
        bool lost = event->kind == LMX_EVENT_DROP;
        if (lost)
            to = (box){from.x + 0.8 * (to.x - from.x), from.y + 0.8 * (to.y - from.y)};
        lmx_text_clear(&d->words);
        phrase_message(&d->words, run, i);
        if (labels)
            label_arrow(d, from, to, type_number(d, event));
        else
            arrow(d, from, to, type_number(d, event), lost);
    }
}

static void draw_lane(drawing *d, int rank)
{
    const lmx_run *run = d->r->run;
    int y = y_of(rank), from = d->left, sections = 0, requests = 0;
    bool crashed = false;
    label(d, d->left - 10, y + 5, "name", "#111", run->names[rank]);
    for (size_t i = 0; i <= run->log.events.count; i++) {
        const lmx_event *event = i < run->log.events.count ? &d->events[i] : NULL;
        if (event && event->rank != rank)
            continue;
        int to = event ? x_of(d, i) : d->right;
        if (to > from)
            fprintf(d->out, "<path d='M%d %dH%d' class='%s'/>\n", from, y, to,
                    crashed        ? "dead"
                    : sections > 0 ? "inside"
                    : requests > 0 ? "waiting"
                                   : "lane");
        from = to;
        if (event)
            lmx_follow_phase(event, &requests, &sections, &crashed);
    }
}

static void draw_steps(drawing *d)
{
    for (size_t i = 0; i < d->r->run->log.events.count; i++) {
        const lmx_event *event = &d->events[i];
        int x = x_of(d, i), y = y_of(event->rank);
        if (event->kind == LMX_EVENT_CRASH)
            label(d, x, y + 7, "crash", "#c62828", "✕");
        if (event->kind == LMX_EVENT_DECIDE) {
            lmx_text_clear(&d->words);
            lmx_text_add(&d->words, "◆ ");
            phrase_decision(&d->words, d->r->run, event);
            label(d, x, y + 22, "type", "#111", lmx_text_string(&d->words));
        }
        if (!lmx_is_own_step(event) || event->kind == LMX_EVENT_CRASH)
            continue;
        lmx_text_clear(&d->words);
        phrase_step(&d->words, d->r->run, i);
        fprintf(d->out, "<circle cx='%d' cy='%d' r='4'><title>", x, y);
        put_text(d->out, lmx_text_string(&d->words));
        fputs("</title></circle>\n", d->out);
        lmx_text_clear(&d->words);
        lmx_text_printf(&d->words, "%llu", (unsigned long long)event->clock);
        if (!(d->r->how->hidden & HIDE_CLOCKS))
            label(d, x + 9, y - 9, "clock", "#111", event->vector ? event->vector : d->words.at);
    }
}

static void draw_legend(drawing *d)
{
    int y = y_of(d->r->run->size) - LEGEND_ROW;
    for (int type = 0; type < (int)d->types.count; type++, y += LEGEND_ROW) {
        const lmx_message_type *t = d->types.at[type];
        arrow(d, (box){16, y}, (box){66, y}, type, false);
        lmx_text_clear(&d->words);
        lmx_text_printf(&d->words, "%s%s%s", t->name, t->meaning ? ": " : "",
                        t->meaning ? t->meaning : "");
        label(d, 72, y + 4, "key", "#111", d->words.at);
    }
    label(d, 16, y + 4, "key", "#555",
          "Red bar: inside, or active. Dotted line: waiting. ◆: decides. Numbers: logical clocks.");
}

static void open_picture(drawing *d)
{
    const lmx_run *run = d->r->run;
    int least = 32 + 10 * text_width(run->title, strlen(run->title)), width = d->right + 16;
    least = least < 640 ? 640 : least;
    width = width < least ? least : width;
    int height = y_of(run->size) + LEGEND_ROW * (int)d->types.count;
    fprintf(d->out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12'>\n",
            width, height, width, height);
    fputs("<style>path{fill:none;stroke-width:1.5}.lane{stroke:#777}.dead{stroke:#ddd}.inside{"
          "stroke:#c62828;stroke-width:10}"
          ".waiting{stroke:#333;stroke-width:4;stroke-dasharray:2 "
          "4}.title{font-size:17px;font-weight:bold}"
          ".name{font-size:14px;font-weight:bold;text-anchor:end}.crash{font-size:20px;text-anchor:"
          "middle}"
          ".type,.clock{font-size:11px;text-anchor:middle;paint-order:stroke;stroke:#fff;stroke-"
          "width:4}</style>\n",
          d->out);
    for (int i = 0; i < LMX_LENGTH(colours); i++)
        fprintf(d->out,
                "<marker id='head%d' markerWidth='8' markerHeight='6' refX='10' refY='3' "
                "orient='auto'><polygon points='0,0 8,3 0,6' fill='%s'/></marker>"
                "<marker id='lost%d' markerWidth='8' markerHeight='8' refX='4' refY='4'><path "
                "d='M0 0L8 8M8 0L0 8' stroke='%s'/></marker>\n",
                i, colours[i], i, colours[i]);
    fputs("<rect width='100%' height='100%' fill='#fff'/>\n", d->out);
    label(d, 16, 28, "title", "#111", run->title);
    label(d, 16, 48, "key", "#555", run->locks.count == 1 ? run->locks.at[0].algorithm : "");
}

static bool render(const rendering *r, lmx_error *error)
{
    const lmx_run *run = r->run;
    if (!output_fits(r, MOST_EVENTS, error))
        return false;
    drawing d = {r, r->out, run->log.events.at, run_columns(run)};
    for (int rank = 0; rank < run->size; rank++) {
        int needed = 32 + (LETTER + 2) * text_width(run->names[rank], strlen(run->names[rank]));
        d.left = needed > d.left ? needed : d.left;
    }
    d.right = (run->log.events.count ? x_of(&d, run->log.events.count - 1) : d.left) + COLUMN / 2;
    for (size_t i = 0; i < run->log.events.count; i++)
        if (d.events[i].type)
            type_number(&d, &d.events[i]);
    open_picture(&d);
    for (int rank = 0; rank < run->size; rank++)
        draw_lane(&d, rank);
    draw_messages(&d, false);
    draw_messages(&d, true);
    draw_steps(&d);
    draw_legend(&d);
    fputs("</svg>\n", r->out);
    free(d.columns);
    free(d.types.at);
    free(d.labels.at);
    lmx_text_free(&d.words);
    return true;
}

const output_format svg_format = {"svg", {".svg"}, render};
