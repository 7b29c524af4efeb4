/* usage: recovery RANKS DEATHS ENTRIES [bail]. Runs core/recovery.h through every schedule.
 * With `bail`, a holder may also leave news for the next.
 *
 * The machine is the real one. Around it, the algorithm is a service that grants to any waiter of
 * its epoch, and the guarded data is only a version number. A rank may die between any two steps,
 * each survivor may notice at any later time, and until then it may get the dead rank's messages.
 */
#include "core/recovery.h"
#include "base/memory.h"
#include "base/random.h"
#include "check.h"

enum { MOST_RANKS = 4, MOST_IN_FLIGHT = 40, SLOTS = 1 << 26 };
enum { BACKUP = 100, BACKED_UP };
enum { IDLE, WAITING, GRANTED, INSIDE, LEAVING };

typedef struct {
    uint64_t body[4 + 2 * MOST_RANKS];
    int8_t from, to, type, bytes;
} letter;

typedef struct {
    uint64_t machine[(sizeof(lmx_recovery) + MOST_RANKS * sizeof(lmx_peer)) / 8];
    uint64_t held, heard, base, kept_backup;
    uint8_t suspects; /* a bit for each rank that it was told of, until it has left */
    int8_t phase, buddy, kept_from;
    bool dead, unseated, backing_up, must_write;
    bool clears, spreads; /* its unlock waits for that */
    bool is_out;          /* its last unlock wrote, and it has had no grant since */
} process;

typedef struct {
    process ranks[MOST_RANKS];
    uint64_t passed_on[MOST_RANKS]; /* by epoch: the version that the next grant tells of */
    bool taken[MOST_RANKS];         /* by epoch */
    uint64_t completed;             /* the version of the last unlock that returned */
    int8_t deaths, entries;
    uint8_t unnamed;       /* a bit for each rank that the next holder must be told of */
    bool untold, together; /* a holder died inside; a rank died before the last recovery was over */
    bool in_doubt;         /* a rank died that was not surely out, or a holder has bailed out */
    int count;
    letter letters[MOST_IN_FLIGHT]; /* by channel, and then the oldest first */
} world;

typedef struct {
    lmx_recovery_driver driver;
    world *w;
    process *p;
} actor;

static int size, most_deaths, most_entries;
static bool may_bail;
static uint64_t *seen, states, told[3];

static void post(lmx_recovery_driver *driver, int to, int type, const void *body, size_t bytes)
{
    world *w = ((actor *)driver)->w;
    int from = driver->state->self, at = w->count;
    if (w->ranks[to].dead)
        return;
    CHECK(++w->count <= MOST_IN_FLIGHT && bytes <= sizeof w->letters->body, "no room");
    for (; at && w->letters[at - 1].from * size + w->letters[at - 1].to > from * size + to; at--)
        w->letters[at] = w->letters[at - 1];
    letter *l = memset(&w->letters[at], 0, sizeof *l);
    l->from = (int8_t)from, l->to = (int8_t)to, l->type = (int8_t)type, l->bytes = (int8_t)bytes;
    if (bytes)
        memcpy(l->body, body, bytes);
}

static void remove_letter(world *w, int at)
{
    memmove(&w->letters[at], &w->letters[at + 1], (size_t)(--w->count - at) * sizeof(letter));
}

static lmx_standing standing(lmx_recovery_driver *driver)
{
    const process *p = ((actor *)driver)->p;
    return (lmx_standing){p->phase >= GRANTED, true, p->held, p->heard};
}

static void stop(lmx_recovery_driver *driver, int dead)
{
    ((actor *)driver)->p->kept_backup = 0;
}

static void back_up(actor *a)
{
    if ((a->p->backing_up = a->p->buddy != LMX_NOBODY))
        post(&a->driver, a->p->buddy, BACKUP, &a->p->held, sizeof a->p->held);
}

static void take_backup(actor *a, int from, uint64_t version)
{
    a->p->held = version > a->p->held ? version : a->p->held;
    post(&a->driver, from, BACKED_UP, NULL, 0);
}

static void restart(lmx_recovery_driver *driver, const lmx_restart *agreed)
{
    actor *a = (actor *)driver;
    process *p = a->p;
    p->base = agreed->base;
    p->heard = agreed->best;
    p->buddy = (int8_t)agreed->buddy;
    p->unseated = p->phase >= GRANTED;
    p->backing_up = false;
    if (agreed->best && agreed->keeper == driver->state->self)
        back_up(a);
    if (p->kept_backup)
        take_backup(a, p->kept_from, p->kept_backup);
    p->kept_backup = 0;
}

static actor act(world *w, int rank)
{
    process *p = &w->ranks[rank];
    return (actor){{(lmx_recovery *)p->machine, post, standing, stop, restart}, w, p};
}

/* ---- The moves. Each returns whether it was possible. ---- */

static bool deliver(actor *a, int from)
{
    int at = 0;
    while (at < a->w->count &&
           (a->w->letters[at].from != from || a->w->letters[at].to != a->driver.state->self))
        at++;
    if (at == a->w->count)
        return false;
    letter l = a->w->letters[at];
    remove_letter(a->w, at);
    lmx_timing timing = lmx_recovery_timing(a->driver.state, from);
    if (l.type < BACKUP) {
        lmx_recovery_receive(&a->driver, &(lmx_message){from, l.type, 0, (size_t)l.bytes, l.body});
    } else if (timing == LMX_KEEP) {
        CHECK(l.type == BACKUP && !a->p->kept_backup, "a second message is kept");
        a->p->kept_backup = l.body[0];
        a->p->kept_from = l.from;
    } else if (timing == LMX_DELIVER && l.type == BACKUP) {
        take_backup(a, from, l.body[0]);
    } else if (timing == LMX_DELIVER) {
        a->p->backing_up = false;
    }
    return true;
}

static void drop_letters(world *w, int from, int to)
{
    for (int at = w->count; at-- > 0;)
        if (w->letters[at].to == to && (from == LMX_NOBODY || w->letters[at].from == from))
            remove_letter(w, at);
}

static bool notice(actor *a, int dead)
{
    if (!a->w->ranks[dead].dead || a->driver.state->peers[dead].dead)
        return false;
    drop_letters(a->w, dead, a->driver.state->self);
    lmx_recovery_death(&a->driver, dead);
    return true;
}

static bool die(actor *a)
{
    world *w = a->w;
    for (int rank = 0; rank < size; rank++) {
        const lmx_recovery *s = act(w, rank).driver.state;
        w->together |= !w->ranks[rank].dead && (s->stage != LMX_RUNNING || s->epoch != w->deaths);
    }
    w->untold |= a->p->phase == INSIDE;
    w->unnamed |= (uint8_t)((a->p->phase == INSIDE) << a->driver.state->self);
    w->in_doubt |= !a->p->is_out;
    drop_letters(w, LMX_NOBODY, a->driver.state->self);
    memset(a->p, 0, sizeof *a->p);
    a->p->dead = true;
    return w->deaths++ < most_deaths;
}

static bool grant(actor *a)
{
    int epoch = a->driver.state->epoch;
    if (a->w->taken[epoch])
        return false;
    a->w->taken[epoch] = true;
    a->p->is_out = false;
    a->p->heard = a->w->passed_on[epoch] > a->p->heard ? a->w->passed_on[epoch] : a->p->heard;
    return true;
}

static bool fetch(actor *a)
{
    for (int rank = 0; rank < size; rank++) {
        const process *other = &a->w->ranks[rank];
        if (!other->dead && other->held == a->p->heard && other->base == a->p->base)
            return (a->p->held = other->held);
    }
    return false;
}

static bool enter(actor *a)
{
    world *w = a->w;
    const lmx_recovery *s = a->driver.state;
    bool was_marked = s->peers[s->self].marked && !s->is_cleared;
    if (!lmx_recovery_mark(&a->driver))
        return !was_marked;
    for (int rank = 0; rank < size; rank++) {
        bool is_suspect = lmx_recovery_suspects(s, rank);
        CHECK(is_suspect || !(w->unnamed >> rank & 1), "a rank died inside, and is not named");
        CHECK(!is_suspect || w->ranks[rank].dead, "a live rank is named");
        a->p->suspects |= (uint8_t)(is_suspect << rank);
    }
    w->unnamed = 0;
    lmx_news news = lmx_recovery_take_news(&a->driver);
    CHECK(news || !a->p->suspects, "a rank is named, with no news");
    CHECK(news || !w->untold, "a holder died inside, and the next is not told");
    CHECK(!news || w->deaths || w->untold, "news is told twice, or has not happened");
    CHECK(!news || w->in_doubt || w->together, "a rank that had written and left is blamed");
    CHECK(news == LMX_DATA_GONE || a->p->held >= w->completed, "stale data is handed over");
    CHECK(news != LMX_DATA_GONE || w->together, "data is lost, with ranks dying one at a time");
    told[news]++;
    w->untold = false;
    a->p->must_write = news == LMX_DATA_GONE;
    a->p->phase = INSIDE;
    return true;
}

static void bail_out(actor *a)
{
    int ranks[MOST_RANKS], count = 0;
    for (int rank = 0; rank < size; rank++)
        if (a->p->suspects >> rank & 1)
            ranks[count++] = rank;
    lmx_recovery_spread_news(&a->driver, a->p->must_write ? LMX_DATA_GONE : LMX_HOLDER_GONE,
                             (lmx_group){count, ranks});
    a->p->spreads = a->w->untold = a->w->in_doubt = true;
}

/* `option` is whether an exit writes or bails out, or a mark lingers. */
static bool work(actor *a, bool option)
{
    process *p = a->p;
    lmx_recovery *s = a->driver.state;
    if (s->stage == LMX_SEATING && p->unseated)
        return !(p->unseated = !grant(a));
    if (s->stage == LMX_SEATING && !p->backing_up) {
        lmx_recovery_settle(&a->driver);
        return true;
    }
    if (s->stage != LMX_RUNNING || p->backing_up)
        return false;
    if (p->clears && !s->is_cleared && p->buddy != LMX_NOBODY)
        return !lmx_recovery_clear(&a->driver);
    if ((p->clears || p->spreads) && s->owed)
        return false;
    switch (p->phase) {
    case IDLE: return p->phase = WAITING, a->w->entries++ < most_entries;
    case WAITING: return p->phase = GRANTED, grant(a);
    case GRANTED: return p->held < p->heard ? fetch(a) : enter(a);
    case INSIDE:
        p->phase = LEAVING;
        if (option && may_bail) {
            bail_out(a);
        } else if (option || p->must_write) {
            p->held = (p->held > p->base ? p->held : p->base) + 1;
            back_up(a);
            p->clears = !lmx_recovery_clear(&a->driver);
        }
        p->must_write = false;
        p->suspects = p->spreads ? p->suspects : 0;
        return true;
    default:
        p->phase = IDLE;
        p->is_out = p->clears && s->is_cleared;
        p->clears = p->spreads = false;
        a->w->unnamed |= p->suspects; /* it has passed them on */
        p->suspects = 0;
        a->w->taken[s->epoch] = false;
        a->w->completed = a->w->passed_on[s->epoch] = p->heard = p->held;
        lmx_recovery_unmark(&a->driver, option);
        return true;
    }
}

static bool unmark(actor *a)
{
    bool is_due = a->driver.state->peers[a->driver.state->self].marked && a->p->phase < GRANTED;
    lmx_recovery_unmark(&a->driver, false);
    return is_due;
}

/* ---- The search, which knows a state again by 64 bits of hash ---- */

static bool is_new(const world *w)
{
    uint64_t hash =
        lmx_hash(w, offsetof(world, letters) + (size_t)w->count * sizeof(letter), 0) | 1;
    uint64_t slot = (hash >> 1) % SLOTS;
    while (seen[slot] && seen[slot] != hash)
        slot = (slot + 1) % SLOTS;
    if (seen[slot])
        return false;
    seen[slot] = hash;
    CHECK(++states < SLOTS / 10 * 9, "too many states");
    return true;
}

static void explore(world *w)
{
    enum { DIE, UNMARK, WORK, WORK_OTHERWISE, OTHERS };
    int holders = 0;
    bool goes_on = false, is_done = true;
    for (int rank = 0; rank < size; rank++) {
        if (w->ranks[rank].dead)
            continue;
        holders += w->ranks[rank].phase >= GRANTED;
        is_done &= w->ranks[rank].phase == IDLE && act(w, rank).driver.state->stage == LMX_RUNNING;
        for (int move = 0; move < OTHERS + 2 * size; move++) {
            world next;
            actor a = act(memcpy(&next, w, sizeof next), rank);
            bool possible = move == DIE            ? die(&a)
                            : move == UNMARK       ? unmark(&a)
                            : move < OTHERS        ? work(&a, move == WORK_OTHERWISE)
                            : move < OTHERS + size ? deliver(&a, move - OTHERS)
                                                   : notice(&a, move - OTHERS - size);
            goes_on |= possible && move > UNMARK;
            if (possible && is_new(&next))
                explore(&next);
        }
    }
    CHECK(holders <= 1, "two live ranks hold the lock");
    CHECK(goes_on || is_done, "a survivor waits for ever");
}

int main(int argc, char **argv)
{
    static world start;
    size = (int)strtol(argv[1], NULL, 10);
    most_deaths = (int)strtol(argv[2], NULL, 10);
    most_entries = (int)strtol(argv[3], NULL, 10);
    may_bail = argc > 4;
    seen = lmx_allocate(SLOTS, sizeof *seen);
    for (int rank = 0; rank < size; rank++) {
        lmx_recovery *state = act(&start, rank).driver.state;
        lmx_recovery_open(state, rank, size, true);
        start.ranks[rank].buddy = (int8_t)lmx_recovery_buddy(state, rank);
    }
    explore(&start);
    CHECK(told[LMX_NO_NEWS] && told[LMX_HOLDER_GONE] &&
              (most_deaths < 2 || may_bail || told[LMX_DATA_GONE]),
          "not every kind of entry came up");
    printf("passed: %llu states\n", (unsigned long long)states);
    free(seen);
    return 0;
}
