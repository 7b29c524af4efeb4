#include "explore/world/delays.h"

#include "base/random.h"
#include "recorder/process/sites.h"

#include <math.h>
#include <stdlib.h>

#define LATENCY (20 * LMX_MICROSECOND)
#define STEP (2 * LMX_MICROSECOND)
#define SHORTEST_REACH (10 * LMX_MILLISECOND)
/* A sleep of a day or more is taken to mean "for ever", and not as a time-out. */
#define LONGEST_DURATION (86400 * LMX_SECOND)
/* How far delays reach in the runs that look for a time-out that the program counts out itself. */
#define HIDDEN_TIME_OUT (60 * LMX_SECOND)

enum { REACH = 6, HIDDEN_REACH = 1000, STALLS_A_DELAY = 20, CHURN_A_RANK = 32 };

/* How many delays a run has, and how long they are. No one mix finds every bug, so each run draws
 * its own. */
static struct {
    double message_chance, stall_chance;
    double reach;
    double slowness; /* of every message, or 0 */
} style;

static uint64_t bits_of(uint64_t a, uint64_t b, uint64_t c)
{
    return lmx_scramble(lmx_stir(lmx_stir(lmx_stir(lmx_scramble(plan->seed), a), b), c));
}

static double share(uint64_t *bits)
{
    return lmx_random(bits, 1 << 30) / (double)(1 << 30);
}

/* Each order of magnitude is as likely as any other. */
static double between(double low, double high, uint64_t *bits)
{
    return low * pow(high / low, share(bits));
}

/* The length of a delay. Many are drawn near one of the program's own sleeps or time-outs, since a
 * delay just past one of those is what changes its behaviour. */
static double draw_length(uint64_t *bits)
{
    const explore_habits *habits = &plan->habits;
    double length = between(STEP, style.reach, bits);
    if (lmx_random(bits, 2))
        length = habits->duration_count && lmx_random(bits, 4)
                     ? (double)habits->durations[lmx_random(bits, habits->duration_count)] *
                           between(1.0 / REACH, REACH, bits)
                     : between(style.reach / REACH / REACH, style.reach, bits);
    return fmin(length, style.reach);
}

/* Draws the chance of a delay at each of so many places. At its lowest, one run in two gets a
 * single delay. At its highest, a run gets four, or the share `most` of all places if that is
 * more. */
static double chance_among(int64_t places, double most, uint64_t *bits)
{
    double one = 1 / (double)(places + 1);
    return fmin(between(one / 2, fmax(most, 4 * one), bits), 0.5);
}

void delays_prepare(void)
{
    uint64_t bits = bits_of(0, 0, 0);
    double longest = 0;
    for (int i = 0; i < plan->habits.duration_count; i++)
        longest = fmax(longest, (double)plan->habits.durations[i]);
    style.reach = fmax(REACH * longest, SHORTEST_REACH);
    if (lmx_random(&bits, 3) == 0)
        style.reach = fmin(fmax(HIDDEN_REACH * longest, HIDDEN_TIME_OUT),
                           fmax(style.reach, LONGEST_DURATION));
    if (plan->longest_delay)
        style.reach = (double)plan->longest_delay;
    style.message_chance = chance_among(plan->habits.messages, 0.4, &bits);
    style.stall_chance = chance_among(plan->habits.points, 0.05, &bits);
    style.slowness = lmx_random(&bits, 3) || plan->habits.events > EXPLORE_MOST_DELAYS / 4
                         ? 0
                         : draw_length(&bits);
    /* A time-out that is too short for the user's bound on delays fires only if several messages
     * are nearly that slow. */
    if (plan->longest_delay && style.slowness > 0 && lmx_random(&bits, 2))
        style.slowness = 2 * style.reach;
}

uint64_t choice_bits(void)
{
    static _Thread_local uint64_t made;
    return bits_of(1, (uint64_t)me->rank << 32 | (uint64_t)me->place, made++);
}

int choice_below(int bound)
{
    return (int)(choice_bits() % (uint64_t)bound);
}

static int by_id(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Lists a delay that has been drawn, and returns its length. Returns 0 if it must not happen, as
 * when shrinking has left it out. */
static lmx_nanoseconds admit(uint64_t bits, double length, int peer, const char *call)
{
    uint32_t id = (uint32_t)bits;
    if (world->is_calm || outcome->delay_count == EXPLORE_MOST_DELAYS || length < 1 ||
        (plan->kept_count >= 0 &&
         !bsearch(&id, plan->kept, (size_t)plan->kept_count, sizeof id, by_id)))
        return 0;
    explore_delay *delay = &outcome->delays[outcome->delay_count++];
    *delay = (explore_delay){id,        me->rank,   peer,           (int)self.number,
                             me->place, world->now, (int64_t)length};
    bool was_inside = self.inside;
    self.inside = true;
    delay->site = site_here();
    self.inside = was_inside;
    strncpy(delay->call, call ? call : "", sizeof delay->call - 1);
    return delay->length;
}

/* If the user has bounded delays, a thread is held up for far less than a message is. A thread
 * passes many points before it answers, and the delays at those add up. */
duration delays_at_point(point_kind kind, const char *call)
{
    uint64_t key = bits_of(2 + kind, (uint64_t)me->rank << 32 | (uint64_t)me->place,
                           me->points[kind]++),
             bits = key;
    duration d = {1 + lmx_random(&bits, STEP)};
    outcome->habits.points++;
    bool is_start = kind == AT_SLEEP && me->points[kind] == 1;
    if (share(&bits) < (is_start ? style.message_chance : style.stall_chance))
        d.extra =
            admit(key, draw_length(&bits) / (plan->longest_delay ? STALLS_A_DELAY : 1), -1, call);
    return d;
}

/* A token that circles while every rank sleeps would use up the run's limit of messages. So while
 * no sleep ends, all messages grow slower, and the sleeps end after fewer laps. */
static double usual_latency(void)
{
    double laps = (double)world->churn++ / plan->size - CHURN_A_RANK;
    double most = plan->longest_delay ? (double)plan->longest_delay / 2
                                      : fmax(style.reach / REACH / REACH, LATENCY);
    return fmin(laps > 0 ? LATENCY * pow(1.5, fmin(laps, 100)) : LATENCY, most);
}

duration delays_of_message(int to, const char *collective)
{
    uint64_t key = bits_of(2 + POINT_KINDS, (uint64_t)me->rank << 32 | (uint64_t)to,
                           world->ranks[me->rank].sent[to]++),
             bits = key;
    duration d = {(lmx_nanoseconds)(usual_latency() * (0.5 + share(&bits)))};
    double length =
        share(&bits) < style.message_chance ? draw_length(&bits) : style.slowness * share(&bits);
    outcome->habits.messages++;
    d.extra = admit(key, fmin(length, style.reach - (double)d.usual), to, collective);
    return d;
}

void delays_note_duration(lmx_nanoseconds length)
{
    explore_habits *habits = &outcome->habits;
    if (length < STEP || length >= LONGEST_DURATION)
        return;
    for (int i = 0; i < habits->duration_count; i++) {
        if (length < 2 * habits->durations[i] && 2 * length > habits->durations[i]) {
            habits->durations[i] = length > habits->durations[i] ? length : habits->durations[i];
            return;
        }
    }
    int shortest = 0;
    for (int i = 0; i < habits->duration_count; i++)
        shortest = habits->durations[i] < habits->durations[shortest] ? i : shortest;
    habits->durations[habits->duration_count < EXPLORE_MOST_DURATIONS ? habits->duration_count++
                                                                      : shortest] = length;
}
