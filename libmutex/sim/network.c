#include "sim/network.h"

enum { MOST_LISTED = 12 };

void network_open(network *net, const scenario *s)
{
    *net = (network){.scenario = s};
    net->channels = lmx_allocate((size_t)s->size * (size_t)s->size, sizeof(channel));
    for (size_t i = 0; i < s->latencies.count; i++) {
        link_latency link = s->latencies.at[i];
        network_channel(net, link.from, link.to)->latency = link.ticks;
    }
}

void network_close(network *net)
{
    for (size_t i = 0; i < net->flights.count; i++)
        free(net->flights.at[i]);
    free(net->flights.at);
    free(net->channels);
    lmx_arena_free(&net->memory);
}

channel *network_channel(const network *net, int from, int to)
{
    return &net->channels[(size_t)from * (size_t)net->scenario->size + (size_t)to];
}

int network_latency(const network *net, const flight *f)
{
    int own = network_channel(net, f->message.from, f->to)->latency;
    return own ? own : net->scenario->latency;
}

void network_send(network *net, int to, const lmx_message *message, uint64_t id)
{
    flight *f = lmx_allocate(1, sizeof *f + message->bytes);
    f->number = net->flights.count;
    f->to = to;
    f->id = id;
    f->message = *message;
    f->message.body = f->body;
    if (message->bytes)
        memcpy(f->body, message->body, message->bytes);
    channel *c = network_channel(net, message->from, to);
    *(c->oldest ? &c->newest->next : &c->oldest) = f;
    c->newest = f;
    LMX_PUSH(net->flights, f);
    net->in_flight++;
}

void network_remove(network *net, flight *f)
{
    channel *c = network_channel(net, f->message.from, f->to);
    flight *before = NULL;
    for (flight *other = c->oldest; other != f; other = other->next)
        before = other;
    *(before ? &before->next : &c->oldest) = f->next;
    if (c->newest == f)
        c->newest = before;
    net->flights.at[f->number] = NULL;
    net->in_flight--;
}

flight *network_oldest(network *net)
{
    if (!net->in_flight)
        return NULL;
    while (!net->flights.at[net->oldest])
        net->oldest++;
    return net->flights.at[net->oldest];
}

flight *network_find(const network *net, int from, int to, int type, int nth)
{
    for (flight *f = network_channel(net, from, to)->oldest; f; f = f->next)
        if ((type == ANY_TYPE || f->message.type == type) && --nth == 0)
            return f;
    return NULL;
}

static struct loss *loss_of_type(const channel *c, int type)
{
    struct loss *loss = c->losses;
    while (loss && loss->type != type)
        loss = loss->next;
    return loss;
}

void network_plan_loss(network *net, int from, int to, int type)
{
    channel *c = network_channel(net, from, to);
    struct loss *loss = loss_of_type(c, type);
    if (!loss) {
        loss = lmx_arena_allocate(&net->memory, 1, sizeof *loss);
        *loss = (struct loss){type, 0, c->losses};
        c->losses = loss;
    }
    loss->count++;
}

bool network_loses(network *net, const flight *f)
{
    const channel *c = network_channel(net, f->message.from, f->to);
    struct loss *loss = loss_of_type(c, f->message.type);
    if (!loss || !loss->count)
        loss = loss_of_type(c, ANY_TYPE);
    if (!loss || !loss->count)
        return false;
    loss->count--;
    return true;
}

void network_list(network *net, lmx_error *error)
{
    const scenario *s = net->scenario;
    lmx_error_append(error, net->in_flight ? "in flight: " : "nothing is in flight");
    size_t listed = 0;
    for (size_t i = net->oldest; i < net->flights.count && listed < MOST_LISTED; i++) {
        const flight *f = net->flights.at[i];
        if (f)
            lmx_error_append(error, "%s%s from %s to %s", listed++ ? ", " : "",
                             s->spec.algorithm->messages[f->message.type].name,
                             s->names[f->message.from], s->names[f->to]);
    }
    if (net->in_flight > listed)
        lmx_error_append(error, ", and %zu more", net->in_flight - listed);
}
