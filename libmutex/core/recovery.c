#include "core/recovery.h"

#include "base/memory.h"

enum { REPORT, SETTLED, MARK, MARKED, UNMARK, CLEAR };
enum { NEWS_BITS = 2, NEWS_MASK = (1 << NEWS_BITS) - 1 };

typedef struct {
    uint64_t blamed;
    int32_t rank, marked;
} casualty;

typedef struct {
    uint64_t held, heard, raised, told;
    casualty dead[];
} report;

static void raise_to(uint64_t *value, uint64_t least)
{
    *value = least > *value ? least : *value;
}

static void tell_all(lmx_recovery_driver *driver, int type, const void *body, size_t bytes)
{
    const lmx_recovery *s = driver->state;
    for (int rank = 0; rank < s->size; rank++)
        if (rank != s->self && !s->peers[rank].dead)
            driver->send(driver, rank, type, body, bytes);
}

size_t lmx_recovery_size(int size)
{
    return sizeof(lmx_recovery) + (size_t)size * sizeof(lmx_peer);
}

void lmx_recovery_open(lmx_recovery *state, int self, int size, bool exclusive)
{
    state->self = self;
    state->size = size;
    state->exclusive = exclusive;
}

int lmx_recovery_buddy(const lmx_recovery *state, int rank)
{
    for (int step = 1; step < state->size; step++)
        if (!state->peers[(rank + step) % state->size].left_out)
            return (rank + step) % state->size;
    return LMX_NOBODY;
}

/* A rank's messages follow its report, and so belong to the epoch that it last reported. */
lmx_timing lmx_recovery_timing(const lmx_recovery *state, int from)
{
    return state->peers[from].dead || state->peers[from].reported != state->deaths ? LMX_DROP
           : state->stage == LMX_COUNTING                                          ? LMX_KEEP
                                                                                   : LMX_DELIVER;
}

/* ---- Counting the survivors ---- */

static void send_report(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    lmx_standing own = driver->standing(driver);
    raise_to(&s->heard, own.heard);
    raise_to(&s->heard, own.held);
    size_t bytes = sizeof(report) + (size_t)s->deaths * sizeof(casualty);
    report *body = lmx_allocate(1, bytes);
    body->held = s->peers[s->self].held = own.held;
    body->heard = s->heard;
    body->raised = s->raised;
    body->told = s->told;
    for (int rank = 0, count = 0; rank < s->size; rank++)
        if (s->peers[rank].dead)
            body->dead[count++] = (casualty){s->peers[rank].blamed, rank, s->peers[rank].marked};
    s->peers[s->self].reported = (int16_t)s->deaths;
    tell_all(driver, REPORT, body, bytes);
    free(body);
}

static void acquit(lmx_recovery *s, int dead)
{
    s->orphans -= s->peers[dead].marked;
    s->peers[dead].marked = false;
}

/* Returns whether that is news. */
static bool bury(lmx_recovery_driver *driver, int rank)
{
    lmx_recovery *s = driver->state;
    lmx_peer *peer = &s->peers[rank];
    if (peer->dead)
        return false;
    peer->dead = true;
    s->deaths++;
    s->orphans += peer->marked;
    s->owed -= peer->owed;
    peer->owed = 0;
    s->is_cleared &= rank != lmx_recovery_buddy(s, s->self);
    if (s->exclusive && driver->standing(driver).holds)
        acquit(s, rank);
    s->stage = LMX_COUNTING;
    driver->stop(driver, rank);
    return true;
}

/* A marked rank may have written a version of which only its buddy knew. */
static bool may_have_lost_data(const lmx_recovery *s)
{
    for (int rank = 0; rank < s->size; rank++)
        if (s->peers[rank].dead && s->peers[rank].marked && !s->peers[rank].left_out &&
            s->peers[lmx_recovery_buddy(s, rank)].dead)
            return true;
    return false;
}

static void restart_if_agreed(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    if (s->stage != LMX_COUNTING)
        return;
    lmx_restart restart = {(uint64_t)s->deaths << LMX_EPOCH_SHIFT, .keeper = LMX_NOBODY};
    for (int rank = 0; rank < s->size; rank++) {
        const lmx_peer *peer = &s->peers[rank];
        if (!peer->dead && peer->reported != s->deaths)
            return;
        if (!peer->dead && (restart.keeper == LMX_NOBODY || peer->held > restart.best)) {
            restart.keeper = rank;
            restart.best = peer->held;
        }
    }
    if (driver->standing(driver).has_data && may_have_lost_data(s))
        raise_to(&s->heard, restart.base);
    for (int rank = 0; rank < s->size; rank++)
        s->peers[rank].left_out = s->peers[rank].dead;
    restart.buddy = lmx_recovery_buddy(s, s->self);
    s->epoch = s->deaths;
    s->stage = LMX_SEATING;
    lmx_recovery_unmark(driver, false);
    driver->restart(driver, &restart);
}

void lmx_recovery_death(lmx_recovery_driver *driver, int rank)
{
    if (!bury(driver, rank))
        return;
    send_report(driver);
    restart_if_agreed(driver);
}

/* A rank that died inside was marked at every survivor. So one that has no mark clears it. */
static void on_report(lmx_recovery_driver *driver, const lmx_message *message)
{
    lmx_recovery *s = driver->state;
    const report *body = message->body;
    int count = (int)((message->bytes - sizeof *body) / sizeof(casualty));
    bool is_news = false;
    for (int i = 0; i < count; i++) {
        is_news |= bury(driver, body->dead[i].rank);
        raise_to(&s->peers[body->dead[i].rank].blamed, body->dead[i].blamed);
        if (!body->dead[i].marked)
            acquit(s, body->dead[i].rank);
    }
    s->peers[message->from].reported = (int16_t)count;
    s->peers[message->from].held = body->held;
    raise_to(&s->heard, body->heard);
    raise_to(&s->raised, body->raised);
    raise_to(&s->told, body->told);
    if (s->raised > s->told)
        lmx_recovery_unmark(driver, false);
    if (is_news)
        send_report(driver);
    restart_if_agreed(driver);
}

/* ---- Settling ---- */

static void run_if_settled(lmx_recovery *s)
{
    for (int rank = 0; rank < s->size; rank++)
        if (s->stage != LMX_SETTLING ||
            (!s->peers[rank].dead && s->peers[rank].settled != s->epoch))
            return;
    s->stage = LMX_RUNNING;
}

void lmx_recovery_settle(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    s->stage = LMX_SETTLING;
    s->peers[s->self].settled = (int16_t)s->epoch;
    tell_all(driver, SETTLED, NULL, 0);
    run_if_settled(s);
}

/* ---- Marks ---- */

/* Sends what is answered with MARKED. */
static void ask(lmx_recovery_driver *driver, int to, int type, const void *body, size_t bytes)
{
    driver->state->peers[to].owed++;
    driver->state->owed++;
    driver->send(driver, to, type, body, bytes);
}

static void mark_everywhere(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    s->peers[s->self].marked = true;
    s->is_cleared = false;
    for (int rank = 0; rank < s->size; rank++)
        if (rank != s->self && !s->peers[rank].dead)
            ask(driver, rank, MARK, NULL, 0);
}

bool lmx_recovery_mark(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    if (!s->peers[s->self].marked)
        mark_everywhere(driver);
    else if (s->is_cleared)
        ask(driver, lmx_recovery_buddy(s, s->self), MARK, NULL, 0);
    s->is_cleared = false;
    return !s->owed;
}

bool lmx_recovery_clear(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    int buddy = lmx_recovery_buddy(s, s->self);
    if (!s->is_cleared && buddy != LMX_NOBODY) {
        uint64_t version = driver->standing(driver).held;
        s->is_cleared = true;
        ask(driver, buddy, CLEAR, &version, sizeof version);
    }
    return !s->owed;
}

void lmx_recovery_unmark(lmx_recovery_driver *driver, bool lingers)
{
    lmx_recovery *s = driver->state;
    if (!s->peers[s->self].marked || (lingers && !s->orphans && s->raised <= s->told))
        return;
    lmx_standing own = driver->standing(driver);
    if (own.holds)
        return;
    s->peers[s->self].marked = s->is_cleared = false;
    tell_all(driver, UNMARK, &own.heard, sizeof own.heard);
}

/* ---- News ---- */

static lmx_news worse(lmx_news a, lmx_news b)
{
    return a > b ? a : b;
}

static lmx_news raised_news(const lmx_recovery *s)
{
    return s->raised > s->told ? (lmx_news)(s->raised & NEWS_MASK) : LMX_NO_NEWS;
}

static lmx_news untold_news(const lmx_recovery *s)
{
    return worse(raised_news(s), s->orphans ? LMX_HOLDER_GONE : LMX_NO_NEWS);
}

bool lmx_recovery_suspects(const lmx_recovery *state, int rank)
{
    const lmx_peer *peer = &state->peers[rank];
    return peer->dead && (peer->marked || peer->blamed > state->told);
}

lmx_news lmx_recovery_read_news(lmx_recovery_driver *driver)
{
    const lmx_recovery *s = driver->state;
    return s->deaths && s->heard > driver->standing(driver).held ? LMX_DATA_GONE : untold_news(s);
}

lmx_news lmx_recovery_take_news(lmx_recovery_driver *driver)
{
    lmx_recovery *s = driver->state;
    lmx_news news = lmx_recovery_read_news(driver);
    if (untold_news(s)) {
        raise_to(&s->told, s->raised);
        for (int rank = 0; rank < s->size; rank++)
            if (s->peers[rank].dead)
                acquit(s, rank);
        send_report(driver);
    }
    return news;
}

void lmx_recovery_add_news(lmx_recovery_driver *driver, lmx_news news)
{
    lmx_recovery *s = driver->state;
    s->raised = ((s->raised >> NEWS_BITS) + 1) << NEWS_BITS | worse(news, raised_news(s));
    lmx_recovery_unmark(driver, false);
}

/* The answers to MARK show that all have had the report. */
void lmx_recovery_spread_news(lmx_recovery_driver *driver, lmx_news news, lmx_group suspects)
{
    lmx_recovery_add_news(driver, news);
    for (int i = 0; i < suspects.count; i++)
        driver->state->peers[suspects.ranks[i]].blamed = driver->state->raised;
    send_report(driver);
    mark_everywhere(driver);
}

void lmx_recovery_receive(lmx_recovery_driver *driver, const lmx_message *message)
{
    lmx_recovery *s = driver->state;
    lmx_peer *peer = &s->peers[message->from];
    if (peer->dead)
        return;
    switch (message->type) {
    case REPORT: on_report(driver, message); break;
    case SETTLED:
        peer->settled = peer->reported;
        run_if_settled(s);
        break;
    case MARK:
        peer->marked = true;
        driver->send(driver, message->from, MARKED, NULL, 0);
        break;
    case MARKED:
        peer->owed--;
        s->owed--;
        break;
    case UNMARK:
    case CLEAR:
        peer->marked = false;
        raise_to(&s->heard, *(const uint64_t *)message->body);
        if (message->type == CLEAR)
            driver->send(driver, message->from, MARKED, NULL, 0);
        break;
    }
}
