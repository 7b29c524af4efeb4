/* The back end that lets a rank give up, whatever the algorithm below can do itself.
 *
 * To cancel: if the algorithm cannot take a request back, the request stays open, hidden from those
 * above, and its grant is given back the moment that it comes.
 *
 * To try: beside its request, the rank asks all others to report what they hold and what they wait
 * for, now and whenever that changes. Either the grant comes, or the reports show that it would
 * have to wait for a holder. Nobody reports on a lock that nobody else wants.
 */
#include "mpi/backend/backend.h"
#include "mpi/engine/engine.h"

#include <assert.h>

enum { QUESTION, REPORT, LAST_REPORT, ENOUGH };

/* The body of every message. Of a question, `awaited` is the request. Units of 0 are for none. */
typedef struct {
    uint64_t serial;
    lmx_request held, awaited;
} standing;

typedef struct {
    int rank;
    standing standing;
    lmx_request theirs; /* of a rank that has asked: what it tries for */
} peer;

typedef LMX_ARRAY(peer) peers;

/* A lock has this only while it needs it. */
typedef struct {
    bool is_abandoned;       /* the request that is open below */
    lmx_request deferred;    /* to be made once that is over; its units are 0 if there is none */
    uint64_t serial;         /* of the try under way, or 0 */
    peers reporters, askers; /* with what they have reported, and what they have been told */
} attempts;

typedef struct {
    lmx_backend backend;
    uint64_t last_serial;
} trying;

static attempts **place_of(lmx_backend *self, const lmx_instance *lock)
{
    return lmx_state_of(self, lock);
}

static attempts *attempts_of(lmx_backend *self, const lmx_instance *lock)
{
    attempts **place = place_of(self, lock);
    return *place = *place ? *place : lmx_allocate(1, sizeof **place);
}

static void forget(lmx_backend *self, lmx_instance *lock)
{
    attempts **place = place_of(self, lock);
    if (!*place)
        return;
    free((*place)->reporters.at);
    free((*place)->askers.at);
    free(*place);
    *place = NULL;
}

static peer *find_or_add(peers *all, int rank)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->at[i].rank == rank)
            return &all->at[i];
    LMX_PUSH(*all, (peer){rank});
    return &all->at[all->count - 1];
}

static void send(lmx_instance *lock, int to, int type, standing body)
{
    lmx_port_send(
        &lock->port, to,
        &(lmx_packet){{.type = type, lmx_engine.clock, sizeof body, &body}, LMX_FOR_TRYING});
}

static standing standing_of(const lmx_status *status)
{
    return (standing){.held = {status->held, status->asked.mode, status->asked.group},
                      .awaited = status->phase == LMX_WAITING ? status->asked : (lmx_request){0}};
}

/* ---- Reporting to ranks that try ---- */

/* A holder that conflicts with the request settles the matter, so its report is the last. Where all
 * requests conflict, only a holder need report. */
static void report(attempts *a, lmx_instance *lock, const lmx_status *status)
{
    lmx_family family = lmx_family_of(lock);
    standing own = standing_of(status);
    for (size_t i = a->askers.count; i-- > 0;) {
        peer *asker = &a->askers.at[i];
        bool is_last = own.held.units && lmx_conflict(family, own.held, asker->theirs);
        bool is_same = own.held.units == asker->standing.held.units &&
                       lmx_same_request(own.awaited, asker->standing.awaited) &&
                       (!own.held.units || lmx_same_request(own.held, asker->standing.held));
        if (!is_last && (is_same || lmx_families[family].exclusive))
            continue;
        own.serial = asker->standing.serial;
        send(lock, asker->rank, is_last ? LAST_REPORT : REPORT, asker->standing = own);
        if (is_last)
            *asker = a->askers.at[--a->askers.count];
    }
}

static void receive(lmx_backend *self, lmx_instance *lock, const lmx_packet *packet)
{
    if (packet->part != LMX_FOR_TRYING) {
        LMX_DO(receive, self->below, lock, packet);
        return;
    }
    attempts *a = attempts_of(self, lock);
    const standing *body = packet->message.body;
    int from = packet->message.from, type = packet->message.type;
    if (type == QUESTION) {
        *find_or_add(&a->askers, from) = (peer){from, {body->serial}, body->awaited};
    } else if (type == ENOUGH) {
        peer *asker = find_or_add(&a->askers, from);
        if (asker->standing.serial <= body->serial)
            *asker = a->askers.at[--a->askers.count];
    } else if (body->serial == a->serial) {
        find_or_add(&a->reporters, from)->standing = *body;
    } else if (type == REPORT) {
        send(lock, from, ENOUGH, *body);
    }
}

/* ---- Giving up ---- */

/* If all that is held or awaited fits in together, nobody waits for long. And while nobody holds,
 * somebody is about to, and will then report. */
static bool is_hopeless(const attempts *a, const lmx_instance *lock, const lmx_status *status)
{
    LMX_ARRAY(lmx_request) all = {0};
    bool is_held = false;
    for (size_t i = 0; i <= a->reporters.count; i++) {
        standing s = i < a->reporters.count ? a->reporters.at[i].standing : standing_of(status);
        is_held |= s.held.units > 0;
        if (s.held.units)
            LMX_PUSH(all, s.held);
        if (s.awaited.units)
            LMX_PUSH(all, s.awaited);
    }
    if (a->deferred.units)
        LMX_PUSH(all, a->deferred);
    bool fits = lmx_all_fit(lmx_family_of(lock), lmx_spec_capacity(&lmx_set_of(lock)->spec), all.at,
                            all.count);
    free(all.at);
    return is_held && !fits;
}

static void cancel(lmx_backend *self, lmx_instance *lock)
{
    attempts *a = attempts_of(self, lock);
    a->serial = 0;
    if (a->deferred.units)
        a->deferred.units = 0;
    else if (self->below->offers & LMX_CANCELS)
        LMX_DO(cancel, self->below, lock);
    else
        a->is_abandoned = true;
}

static void ask_below(lmx_backend *self, lmx_instance *lock, lmx_request wanted)
{
    wanted.trying &= (self->below->offers & LMX_TRIES) != 0;
    LMX_DO(request, self->below, lock, wanted);
}

static void end_abandoned(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    attempts *a = *place_of(self, lock);
    lmx_grant unwanted = {status->asked};
    unwanted.request.units = status->held - lock->claimed;
    if (unwanted.request.units) {
        LMX_DO(take, self->below, lock, &unwanted);
        LMX_DO(release, self->below, lock, &unwanted);
    }
    if (a->deferred.units)
        ask_below(self, lock, a->deferred);
    a->is_abandoned = false;
    a->deferred.units = 0;
    LMX_DO(look, self->below, lock, status);
}

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    LMX_DO(look, self->below, lock, status);
    attempts *a = *place_of(self, lock);
    if (!a || status->is_busy)
        return;
    if (a->is_abandoned && status->phase != LMX_WAITING)
        end_abandoned(self, lock, status);
    if (a->serial && status->phase != LMX_WAITING)
        a->serial = 0;
    if (a->serial && is_hopeless(a, lock, status)) {
        cancel(self, lock);
        look(self, lock, status);
        return;
    }
    report(a, lock, status);
    status->lingers = a->is_abandoned;
    if (a->deferred.units)
        status->asked = a->deferred;
    else if (a->is_abandoned)
        status->phase = status->held ? LMX_INSIDE : LMX_IDLE;
    status->asked.trying |= a->serial > 0;
    if (!a->is_abandoned && !a->serial && !a->askers.count)
        forget(self, lock);
}

static void request(lmx_backend *self, lmx_instance *lock, lmx_request wanted)
{
    attempts *a = *place_of(self, lock);
    bool is_behind = a && a->is_abandoned;
    assert(!a || (!a->serial && !a->deferred.units));
    if (!is_behind)
        ask_below(self, lock, wanted);
    else if (lmx_same_request(lmx_look(self->below, lock).asked, wanted))
        a->is_abandoned = false;
    else
        a->deferred = wanted;
    if (!wanted.trying || (!is_behind && self->below->offers & LMX_TRIES) ||
        lmx_look(self->below, lock).phase != LMX_WAITING)
        return;
    a = attempts_of(self, lock);
    a->serial = ++((trying *)self)->last_serial;
    a->reporters.count = 0;
    send(lock, LMX_EVERYONE_ELSE, QUESTION, (standing){a->serial, .awaited = wanted});
}

static void restart(lmx_backend *self, lmx_instance *lock, const lmx_recovery *survivors,
                    const lmx_restart *agreed)
{
    forget(self, lock);
    LMX_DO(restart, self->below, lock, survivors, agreed);
}

static lmx_backend *open_trying(lmx_plan *plan)
{
    trying *self = lmx_allocate(1, sizeof *self);
    self->backend.state_size = sizeof(attempts *);
    return &self->backend;
}

const lmx_component lmx_trying_component = {
    .name = "trying",
    .offers = LMX_CANCELS | LMX_TRIES,
    .open = open_trying,
    .close = forget,
    .look = look,
    .request = request,
    .cancel = cancel,
    .receive = receive,
    .restart = restart,
};
