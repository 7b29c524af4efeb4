/* The processes in the algorithm's own shape, with the token, the pointers and what is in flight.
 */
#include "figures/run_figures.h"

#include "render/phrase.h"

#include <math.h>

enum { TOP = 96, LEFT = 40, LEAST_RADIUS = 22, LEAST_RING = 150, SMALL = 11, NAME = 13, ROW = 18 };
enum { MOST_ITEMS = 8 };
enum { WAITING = 0xffe98a, INSIDE = 0xf6b8b8, GOLD = 0xb35c00 };

typedef struct {
    point at;
    int requests, sections;
    bool crashed, placed;
    lmx_roles roles;
    const lmx_event *decision, *entry;
    LMX_ARRAY(int) items;
} process;

typedef struct {
    picture *picture;
    const lmx_run *run;
    const lmx_lock_info *lock;
    process *processes; /* by rank */
    double radius, bottom;
    int leaves;
    LMX_ARRAY(size_t) flying; /* the events that sent them */
    lmx_text words;
} network;

static lmx_group links_of(const network *n, int rank)
{
    int member = lmx_find(n->lock->members.ranks, n->lock->members.count, rank);
    return n->lock->links && member >= 0 ? n->lock->links[member] : (lmx_group){0};
}

/* Leaves side by side, and each parent above the middle of its children. */
static double place_tree(network *n, int rank, int level)
{
    double first = -1, last = -1, spacing = 2 * n->radius + 70;
    lmx_group links = links_of(n, rank);
    n->processes[rank].placed = true;
    for (int i = 0; i < links.count; i++) {
        if (n->processes[links.ranks[i]].placed)
            continue;
        last = place_tree(n, links.ranks[i], level + 1);
        first = first < 0 ? last : first;
    }
    double x = first < 0 ? LEFT + spacing * (n->leaves++ + 0.5) : (first + last) / 2;
    n->processes[rank].at = (point){x, TOP + n->radius + level * spacing};
    return x;
}

static void place_all(network *n)
{
    lmx_group members = n->lock->members;
    double ring = fmax(LEAST_RING, members.count * (n->radius + 30) / M_PI);
    if (n->lock->shape == LMX_TREE)
        place_tree(n, n->lock->first, 0);
    for (int i = 0, place = 0; i < members.count; i++) {
        for (int rank = members.ranks[i]; !n->processes[rank].placed; place++) {
            double angle = 2 * M_PI * place / members.count;
            n->processes[rank].at = (point){LEFT + n->radius + ring * (1 + sin(angle)),
                                            TOP + n->radius + ring * (1 - cos(angle))};
            n->processes[rank].placed = true;
            lmx_group links = links_of(n, rank);
            rank = n->lock->shape == LMX_RING && links.count ? links.ranks[0] : rank;
        }
    }
    for (int i = 0; i < members.count; i++)
        n->bottom = fmax(n->bottom, n->processes[members.ranks[i]].at.y + n->radius + 2 * ROW);
}

/* From rim to rim, and a little to the right of the middle, so that two ways do not meet. */
static void connect(network *n, int from, int to, double aside, shape line)
{
    point a = n->processes[from].at, b = n->processes[to].at;
    double length = hypot(b.x - a.x, b.y - a.y);
    if (from == to || !n->processes[to].placed)
        return;
    point shift = {(a.y - b.y) * aside / length, (b.x - a.x) * aside / length};
    a = (point){a.x + shift.x, a.y + shift.y};
    b = (point){b.x + shift.x, b.y + shift.y};
    line.at = between(a, b, n->radius / length);
    line.to = between(b, a, n->radius / length);
    picture_add(n->picture, line);
}

static void draw_wait(network *n, int rank, int on)
{
    connect(n, rank, on, 10, (shape){ARROW, .size = 1.2, GOLD, .dashes = "4 4", .role = "wait"});
}

static void draw_links(network *n, int rank)
{
    const process *own = &n->processes[rank];
    lmx_group links = links_of(n, rank);
    for (int i = 0; n->lock->shape != LMX_QUORUMS && i < links.count; i++)
        connect(n, rank, links.ranks[i], 0,
                (shape){n->lock->shape == LMX_RING ? ARROW : LINE, .size = 2, 0xbbbbbb,
                        .role = "link"});
    if (own->roles.points_to != LMX_NOBODY && !own->crashed)
        connect(n, rank, own->roles.points_to, 4,
                (shape){ARROW, .size = 1.5, INK, .role = "pointer"});
    for (int i = 0; !own->crashed && i < own->roles.waits_for.count; i++)
        draw_wait(n, rank, own->roles.waits_for.ranks[i]);
}

static void tell_holding(network *n, const process *own)
{
    if (own->entry->mode)
        lmx_text_printf(&n->words, ", to %s", lmx_mode_names[own->entry->mode]);
    if (lmx_families[lmx_family_named(n->lock->family)].has_groups)
        lmx_text_printf(&n->words, ", group %d", own->entry->group);
    for (size_t i = 0; i < own->items.count && i < MOST_ITEMS; i++)
        lmx_text_printf(&n->words, "%s %d",
                        i                      ? ""
                        : own->items.count > 1 ? ", items"
                                               : ", item",
                        own->items.at[i]);
    lmx_text_add(&n->words, own->items.count > MOST_ITEMS ? " ..." : "");
}

static void draw_process(network *n, int rank)
{
    const process *own = &n->processes[rank];
    bool is_active = lmx_families[lmx_family_named(n->lock->family)].works;
    picture_add(n->picture, (shape){DISC, own->at, .size = n->radius, own->sections > 0 ? RED : INK,
                                    own->crashed        ? PALE
                                    : own->sections > 0 ? INSIDE
                                    : own->requests > 0 ? WAITING
                                                        : PAPER});
    picture_add(n->picture, (shape){TEXT,
                                    {own->at.x, own->at.y + 4},
                                    .size = NAME,
                                    INK,
                                    .text = n->run->names[rank],
                                    "name",
                                    .bold = true});
    lmx_text_clear(&n->words);
    lmx_text_add(&n->words, own->crashed        ? "crashed"
                            : own->sections > 0 ? is_active ? "active" : "inside"
                            : own->requests > 0 ? "waiting"
                                                : "");
    if (own->sections > 0 && !own->crashed)
        tell_holding(n, own);
    if (own->roles.holds_token) {
        lmx_text_separate(&n->words, " ");
        lmx_text_add(&n->words, own->roles.keeps ? "★" : "★ token");
    }
    for (uint32_t left = own->roles.keeps; left; left &= left - 1) {
        lmx_text_separate(&n->words, " ");
        lmx_text_add(&n->words, n->lock->types[__builtin_ctz(left)].name);
    }
    if (own->decision) {
        lmx_text_separate(&n->words, " ");
        lmx_text_add(&n->words, "◆ ");
        phrase_decision(&n->words, n->run, own->decision);
    }
    for (int below = 0; n->words.count && below <= 1; below++)
        if (picture_label(n->picture, (shape){TEXT,
                                              {own->at.x, own->at.y + (below ? n->radius + 14
                                                                             : -n->radius - 6)},
                                              .size = SMALL,
                                              INK,
                                              PAPER,
                                              .text = n->words.at,
                                              "status"}))
            break;
}

static void draw_flights(network *n)
{
    static const double shares[] = {0.6, 0.45, 0.7, 0.35, 0.52};
    for (size_t i = 0; i < n->flying.count; i++) {
        const lmx_event *send = &n->run->log.events.at[n->flying.at[i]];
        lmx_text_clear(&n->words);
        phrase_message(&n->words, n->run, n->flying.at[i]);
        lmx_text_printf(&n->words, " → %s", n->run->names[send->peer]);
        shape label = {TEXT,
                       .size = SMALL,
                       colour_of_number(type_colour(&n->picture->colours, send->type)),
                       PAPER,
                       .text = n->words.at,
                       "type"};
        for (int k = 0; k < 3 * LMX_LENGTH(shares); k++) {
            label.at = between(n->processes[send->rank].at, n->processes[send->peer].at,
                               shares[k % LMX_LENGTH(shares)]);
            int drop = (int[]){4, 19, -11}[k / LMX_LENGTH(shares)];
            label.at.y += drop;
            if (picture_label(n->picture, label))
                break;
        }
    }
}

/* After the step that opens at this event. */
static void draw_moment(network *n, int step, size_t opening, const finding *stuck)
{
    lmx_group members = n->lock->members, cycle = stuck->cycle;
    lmx_text_clear(&n->words);
    lmx_text_printf(&n->words, "Step %d: ", step);
    phrase_event(&n->words, n->run, opening);
    picture_text(n->picture, (point){16, 66}, 12, START, INK, n->words.at);
    for (int i = 0; i < members.count; i++)
        draw_links(n, members.ranks[i]);
    for (size_t i = 0; i < stuck->waits.count; i++) {
        const blocked_wait *wait = &stuck->waits.at[i];
        if (wait->on != LMX_NOBODY && n->processes[wait->rank].placed &&
            !n->processes[wait->rank].roles.waits_for.count)
            draw_wait(n, wait->rank, wait->on);
    }
    for (int i = 0; i < cycle.count; i++)
        connect(n, cycle.ranks[i], cycle.ranks[(i + 1) % cycle.count], 16,
                (shape){ARROW, .size = 3, RED, .role = "cycle"});
    for (int i = 0; i < members.count; i++)
        draw_process(n, members.ranks[i]);
    draw_flights(n);
}

static void add_key(network *n, shape sample, const char *text)
{
    sample.at = (point){16, n->bottom - 4};
    sample.to = (point){56, n->bottom - 4};
    if (sample.size > 0)
        picture_add(n->picture, sample);
    picture_text(n->picture, (point){sample.size > 0 ? 64 : 16, n->bottom}, 12, START, INK, text);
    n->bottom += ROW;
}

static void draw_legend(network *n, bool has_cycle)
{
    if (n->lock->points_to)
        add_key(n, (shape){ARROW, .size = 1.5, INK}, n->lock->points_to);
    add_key(n, (shape){ARROW, .size = 1.2, GOLD, .dashes = "4 4"}, "waits for");
    if (has_cycle)
        add_key(n, (shape){ARROW, .size = 3, RED}, "the cycle: cannot go on until this one does");
    for (int i = 0; n->lock->shape == LMX_QUORUMS && i < n->lock->members.count; i++) {
        lmx_group quorum = links_of(n, n->lock->members.ranks[i]);
        lmx_text_clear(&n->words);
        lmx_text_printf(&n->words, "quorum of %s:", n->run->names[n->lock->members.ranks[i]]);
        for (int k = 0; k < quorum.count; k++)
            lmx_text_printf(&n->words, " %s", n->run->names[quorum.ranks[k]]);
        add_key(n, (shape){0}, n->words.at);
    }
}

static void follow_items(process *own, const lmx_event *event)
{
    for (int i = 0; event->kind == LMX_EVENT_ENTER && event->numbers && i < event->numbers->count;
         i++)
        LMX_PUSH(own->items, event->numbers->ranks[i]);
    for (size_t i = own->items.count; event->kind == LMX_EVENT_EXIT && i-- > 0;)
        if (!event->items ||
            lmx_find(event->items->ranks, event->items->count, own->items.at[i]) >= 0)
            own->items.at[i] = own->items.at[--own->items.count];
}

static void follow(network *n, size_t index)
{
    const lmx_event *event = &n->run->log.events.at[index];
    if (event->rank == LMX_NOBODY || event->lock != n->lock->id)
        return;
    process *own = &n->processes[event->rank];
    lmx_follow_phase(event, &own->requests, &own->sections, &own->crashed);
    lmx_follow_roles(event, &own->roles);
    own->decision = event->kind == LMX_EVENT_DECIDE ? event : own->decision;
    own->entry = event->kind == LMX_EVENT_ENTER ? event : own->entry;
    if (lmx_families[lmx_family_named(n->lock->family)].has_items)
        follow_items(own, event);
    int send = n->run->graph.send_of[index];
    if (event->kind == LMX_EVENT_SEND || (event->kind == LMX_EVENT_DUPLICATE && send != NO_EVENT)) {
        LMX_PUSH(n->flying, event->kind == LMX_EVENT_SEND ? index : (size_t)send);
        return;
    }
    for (size_t i = 0; i < n->flying.count; i++) {
        if (n->flying.at[i] == (size_t)send) {
            n->flying.at[i] = n->flying.at[--n->flying.count];
            break;
        }
    }
}

void draw_network(picture *p, const lmx_run *run, const run_verdict *verdict,
                  const lmx_lock_info *lock, bool every_step)
{
    network n = {p, run, lock, lmx_allocate((size_t)run->size, sizeof(process)), LEAST_RADIUS};
    for (int rank = 0; rank < run->size; rank++) {
        n.processes[rank].roles.points_to = LMX_NOBODY;
        n.radius = fmax(n.radius, 4 + label_width(run->names[rank], NAME, true) / 2);
    }
    const lock_verdict *judged = &verdict->locks[lock - run->locks.at];
    const finding *stuck = run->cut                ? &(finding){0}
                           : verdict_cycle(judged) ? verdict_cycle(judged)
                                                   : &judged->findings[PROPERTY_SERVICE];
    place_all(&n);
    draw_heading(p, run);
    draw_legend(&n, stuck->cycle.count);
    int step = 0;
    for (size_t opening = 0, end; opening < run->log.events.count; opening = end) {
        end = lmx_log_step_end(&run->log, opening);
        for (size_t i = opening; i < end; i++)
            follow(&n, i);
        step++;
        bool is_last = end == run->log.events.count;
        if (!is_last && (!every_step || run->log.events.at[end].kind == LMX_EVENT_INIT))
            continue;
        p->to_step = p->from_step += every_step;
        draw_moment(&n, step, opening, is_last ? stuck : &(finding){0});
    }
    for (int rank = 0; rank < run->size; rank++)
        free(n.processes[rank].items.at);
    free(n.processes);
    free(n.flying.at);
    lmx_text_free(&n.words);
}
