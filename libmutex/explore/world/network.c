#include "explore/world/network.h"

#include "explore/world/delays.h"
#include "explore/world/wakes.h"

typedef struct {
    message *unexpected, **last_unexpected;
    post *posts, **last_post;
} mailbox;

struct network {
    message **flying; /* a heap */
    size_t count, room;
    uint64_t sent;
    mailbox boxes[];
};

void network_reset(void)
{
    struct network *net = world->network =
        world_allocate(sizeof *net + (size_t)plan->size * sizeof(mailbox));
    *net = (struct network){0};
    for (mailbox *box = net->boxes; box < net->boxes + plan->size; box++)
        *box = (mailbox){NULL, &box->unexpected, NULL, &box->posts};
}

/* ---- In flight ---- */

static bool comes_first(const message *a, const message *b)
{
    return a->arrival != b->arrival ? a->arrival < b->arrival : a->number < b->number;
}

static void rise(message **heap, size_t at, message *m)
{
    for (; at && comes_first(m, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = m;
}

static message *pop(struct network *net)
{
    message *first = net->flying[0];
    size_t at = 0;
    net->count--;
    for (size_t child; (child = 2 * at + 1) < net->count; at = child) {
        child += child + 1 < net->count && comes_first(net->flying[child + 1], net->flying[child]);
        net->flying[at] = net->flying[child];
    }
    rise(net->flying, at, net->flying[net->count]);
    return first;
}

message *network_new_message(envelope e, int to, size_t bytes)
{
    message *m = world_allocate(sizeof *m + bytes);
    *m = (message){
        .envelope = e, me->rank, to, .number = world->network->sent++, .users = 1, .bytes = bytes};
    return m;
}

void network_release(message *m)
{
    if (--m->users == 0)
        world_free(m);
}

lmx_nanoseconds network_next_arrival(void)
{
    return world->network->count ? world->network->flying[0]->arrival : LMX_NEVER;
}

/* All arrive at once, in the order of sending. */
void network_end_delays(void)
{
    struct network *net = world->network;
    for (size_t i = 0; i < net->count; i++) {
        message *m = net->flying[i];
        m->arrival = world->now;
        rise(net->flying, i, m);
    }
}

/* ---- Matching ---- */

static bool fits(envelope wanted, envelope given)
{
    return wanted.context == given.context &&
           (wanted.source == ANYTHING || wanted.source == given.source) &&
           (wanted.tag == ANYTHING || wanted.tag == given.tag);
}

void network_take(message *m)
{
    m->is_taken = true;
    if (m->users > 1)
        wake_rank(m->from, BY_MPI | BY_CHANGE);
}

static void match(post *p, message *m)
{
    if (p->collective && p->bytes != m->bytes)
        world_end_with(TAPE_FAILURE,
                       "the collective calls do not match: in %s, P%d gives %zu bytes to P%d, "
                       "which expects %zu",
                       p->collective, m->from, m->bytes, m->to, p->bytes);
    p->match = m;
    network_take(m);
    if (p->is_abandoned)
        network_end_post(p, false);
}

static void unlink_post(mailbox *box, post **link)
{
    if (!(*link = (*link)->next))
        box->last_post = link;
}

static void deliver(message *m)
{
    mailbox *box = &world->network->boxes[m->to];
    post **link = &box->posts;
    wake_rank(m->to, BY_MPI | BY_CHANGE);
    while (*link && !fits((*link)->envelope, m->envelope))
        link = &(*link)->next;
    post *p = *link;
    if (p) {
        unlink_post(box, link);
        match(p, m);
    } else {
        *box->last_unexpected = m;
        box->last_unexpected = &m->next;
    }
}

void network_deliver_next(void)
{
    deliver(pop(world->network));
}

void network_send(message *m, channel *order, const char *collective)
{
    struct network *net = world->network;
    if (m->to == m->from) {
        deliver(m);
        return;
    }
    duration d = delays_of_message(m->to, collective);
    m->arrival = world->now + d.usual + d.extra;
    /* Messages keep their order. But once all delays have ended, an earlier message's delay no
     * longer holds this one up. */
    if (order->was_calm == world->is_calm && order->last_arrival > m->arrival)
        m->arrival = order->last_arrival;
    *order = (channel){m->arrival, world->is_calm};
    if (net->count == net->room) {
        message **old = net->flying;
        net->room = 2 * net->room + 30;
        net->flying = world_allocate(net->room * sizeof(message *));
        if (old) {
            memcpy(net->flying, old, net->count * sizeof(message *));
            world_free(old);
        }
    }
    rise(net->flying, net->count++, m);
}

message *network_probe(envelope e, bool removes)
{
    mailbox *box = &world->network->boxes[me->rank];
    message **link = &box->unexpected;
    while (*link && !fits(e, (*link)->envelope))
        link = &(*link)->next;
    message *m = *link;
    if (m && removes && !(*link = m->next))
        box->last_unexpected = link;
    return m;
}

post *network_post(envelope e, const char *collective, size_t bytes)
{
    mailbox *box = &world->network->boxes[me->rank];
    post *p = world_allocate(sizeof *p);
    *p = (post){.envelope = e, .collective = collective, .bytes = bytes};
    message *m = network_probe(e, true);
    if (m) {
        match(p, m);
    } else {
        *box->last_post = p;
        box->last_post = &p->next;
    }
    return p;
}

void network_end_post(post *p, bool withdraws)
{
    mailbox *box = &world->network->boxes[me ? me->rank : 0];
    if ((p->is_abandoned = !p->match && !withdraws))
        return;
    post **link = &box->posts;
    while (!p->match && *link != p)
        link = &(*link)->next;
    if (p->match)
        network_release(p->match);
    else
        unlink_post(box, link);
    world_free(p);
}
