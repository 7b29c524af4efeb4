#include "formats/lanes.h"

enum { USUAL_STEP = 3, WIDEST_STEP = 7 };

static bool is_numbered_name(const char *name, int rank)
{
    char usual[16];
    snprintf(usual, sizeof usual, "P%d", rank);
    return strcmp(name, usual) == 0;
}

void lanes_open(lane_set *set, const lmx_run *run, int total_width)
{
    *set = (lane_set){.run = run, .lanes = lmx_allocate((size_t)run->size, sizeof(lane))};
    int needed = USUAL_STEP;
    for (int rank = 0; rank < run->size; rank++) {
        int width = lmx_text_width(run->names[rank], strlen(run->names[rank])) + 1;
        needed = width > needed ? width : needed;
    }
    /* The words come first: the lanes get a third of the line, or half if nothing less will do. */
    int affordable = total_width / 3 / run->size;
    set->numbered = needed > affordable || needed > WIDEST_STEP;
    set->step = !set->numbered ? needed : affordable > USUAL_STEP ? USUAL_STEP : affordable;
    if (!set->step && run->size <= total_width / 2)
        set->step = 1;
    set->width = set->step * run->size;
}

void lanes_close(lane_set *set)
{
    free(set->lanes);
    lmx_text_free(&set->drawn);
}

static void write_key(const lane_set *set, terminal *f)
{
    const lmx_run *run = set->run;
    bool obvious = true;
    for (int rank = 0; rank < run->size; rank++)
        obvious &= is_numbered_name(run->names[rank], rank);
    if (obvious)
        return;
    terminal_add(f, FAINT, "lanes: ");
    terminal_hang(f);
    for (int rank = 0; rank < run->size; rank++)
        terminal_printf(f, FAINT, "%s%d=%s", rank ? ", " : "", rank, run->names[rank]);
    terminal_end(f);
}

void lanes_heading(const lane_set *set, terminal *f)
{
    const lmx_run *run = set->run;
    if (!set->step)
        return;
    if (set->numbered)
        write_key(set, f);
    /* Numbers are written downwards, so that one column is enough. */
    for (int power = run->size > 100 ? 100 : 10; set->numbered && run->size > 10 && power > 1;
         power /= 10) {
        for (int rank = power; rank < run->size; rank++) {
            terminal_pad_to(f, rank * set->step);
            terminal_printf(f, BOLD, "%d", rank / power % 10);
        }
        terminal_end(f);
    }
    for (int rank = 0; rank < run->size; rank++) {
        terminal_pad_to(f, rank * set->step);
        if (set->numbered)
            terminal_printf(f, BOLD, "%d", rank % 10);
        else
            terminal_add(f, BOLD, run->names[rank]);
    }
}

void lanes_apply(lane_set *set, const lmx_event *event)
{
    if (event->rank == LMX_NOBODY)
        return;
    lane *l = &set->lanes[event->rank];
    lmx_follow_phase(event, &l->requests, &l->sections, &l->crashed);
}

static char resting_mark(const lane *l)
{
    return (char)(l->crashed ? ' ' : l->requests > 0 ? ':' : l->sections > 0 ? '#' : '|');
}

static char event_mark(const lmx_event *event)
{
    switch (event->kind) {
    case LMX_EVENT_REQUEST: return '?';
    case LMX_EVENT_ENTER: return '#';
    case LMX_EVENT_EXIT: return '=';
    case LMX_EVENT_RECEIVE: return 'o';
    case LMX_EVENT_DROP: return 'x';
    case LMX_EVENT_CRASH: return 'X';
    case LMX_EVENT_DECIDE: return '!';
    default: return '*';
    }
}

const char *lanes_draw(lane_set *set, const terminal *f, const lmx_event *event)
{
    int here = event && event->rank != LMX_NOBODY ? event->rank * set->step : -1;
    bool arrow = event && lmx_is_arrival(event);
    int there = arrow ? event->peer * set->step : here;
    style arrow_look = arrow ? type_style(f, event->type) : PLAIN;
    lmx_text_clear(&set->drawn);
    for (int column = 0; column < set->width; column++) {
        char mark =
            (char)(column % set->step ? ' ' : resting_mark(&set->lanes[column / set->step]));
        style look = mark == '|' ? FAINT : PLAIN;
        if (event && column == here) {
            mark = event_mark(event);
            look = arrow ? arrow_look : BOLD;
        } else if ((column > there && column < here) || (column < there && column > here)) {
            mark = (char)(column == here - 1 ? '>' : column == here + 1 ? '<' : '-');
            look = arrow_look;
        }
        terminal_paint(f, &set->drawn, mark == '#' || mark == 'X' ? BAD : look, mark);
    }
    return lmx_text_string(&set->drawn);
}
