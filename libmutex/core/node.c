#include "core/node.h"

#include "core/narrator.h"
#include "core/registry.h"

#include <assert.h>
#include <stdio.h>

/* Far above what any one step needs, so that only a loop without end gets there. */
enum { SENDS_A_STEP = 10000, SENDS_A_STEP_FOR_EACH_PROCESS = 100 };
enum { LARGEST_STATE = 64 << 20 };

static void print_fault(const lmx_node *node, const char *what)
{
    fprintf(stderr, "%s, at rank %d: %s\n", node->algorithm->name, node->self.rank, what);
    exit(1);
}

void (*lmx_on_fault)(const lmx_node *node, const char *what) = print_fault;

#define FAULT(node, ...)                                                                           \
    do {                                                                                           \
        lmx_error fault;                                                                           \
        lmx_error_set(&fault, __VA_ARGS__);                                                        \
        lmx_on_fault(node, fault.text);                                                            \
        abort();                                                                                   \
    } while (0)

/* ---- The services ---- */

static size_t words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* Queued as its type, its size and its body. */
static void send_to_self(lmx_node *node, int type, const void *body, size_t bytes)
{
    LMX_PUSH(node->to_self, (uint64_t)type);
    LMX_PUSH(node->to_self, bytes);
    LMX_RESERVE(node->to_self, node->to_self.count + words_for(bytes));
    if (bytes)
        memcpy(node->to_self.at + node->to_self.count, body, bytes);
    node->to_self.count += words_for(bytes);
}

static void check_send(lmx_node *node, int to, int type, size_t bytes)
{
    int size = node->self.size;
    if (!node->input)
        FAULT(node, "it sends while only describing");
    if (type < 0 || type >= node->type_count)
        FAULT(node, "it sends a message of type %d, but declares %d types", type, node->type_count);
    const char *name = node->algorithm->messages[type].name;
    if ((to < 0 && to != LMX_EVERYONE_ELSE) || to >= size)
        FAULT(node, "it sends %s to rank %d, but the ranks are 0 to %d", name, to, size - 1);
    if (bytes > LMX_LARGEST_BODY)
        FAULT(node, "it sends %s with %zu bytes; the limit is %d", name, bytes, LMX_LARGEST_BODY);
    if (node->algorithm->messages[type].stamped && node->input->kind != LMX_EVENT_REQUEST &&
        !(node->algorithm->traits & LMX_READS_CLOCK))
        FAULT(node,
              "it sends %s, which is `stamped`, from another handler than `request`; to do that, "
              "declare LMX_READS_CLOCK in .traits",
              name);
    if (node->is_receiving && node->algorithm->traits & LMX_LOCK_STEP)
        FAULT(node, "it sends %s from `receive`, which LMX_LOCK_STEP rules out", name);
    node->digest = node->digest * 1000003 + (uint64_t)(type * (size + 2) + to + 3);
    node->sends += to == LMX_EVERYONE_ELSE ? (size_t)size : 1;
    if (node->sends > SENDS_A_STEP + (size_t)size * SENDS_A_STEP_FOR_EACH_PROCESS)
        FAULT(node, "it sends %s without end (%zu messages in one step)", name, node->sends);
}

static void transmit(lmx_node *node, int to, const lmx_message *message)
{
    node->transmit(node, to, message,
                   node->self.explaining ? lmx_narrate_send(node, to, message) : 0);
}

/* One by one in rank order, until the fuse runs out. */
static void transmit_while_alive(lmx_node *node, int to, const lmx_message *message)
{
    lmx_fuse *fuse = &node->fuse;
    bool everyone = to == LMX_EVERYONE_ELSE, counts = fuse->type < 0 || fuse->type == message->type;
    for (int peer = everyone ? 0 : to; peer < (everyone ? node->self.size : to + 1); peer++) {
        if (peer == node->self.rank)
            continue;
        fuse->cut = fuse->blown || (counts && !fuse->sends_left);
        fuse->blown = fuse->cut || (counts && --fuse->sends_left == 0);
        if (!fuse->cut)
            transmit(node, peer, message);
    }
}

static void send(lmx_process *self, int to, int type, const void *body, size_t bytes)
{
    lmx_node *node = (lmx_node *)self;
    check_send(node, to, type, bytes);
    if (node->ticks_to_answer && node->input->kind == LMX_EVENT_RECEIVE && to != self->rank &&
        !node->has_answered) {
        node->has_answered = true;
        ++*node->clock;
        self->clock += node->algorithm->traits & LMX_READS_CLOCK ? 1 : 0;
    }
    lmx_message message = {self->rank, type, *node->clock, bytes, body};
    if (to == self->rank)
        send_to_self(node, type, body, bytes);
    else if (node->fuse.lit)
        transmit_while_alive(node, to, &message);
    else if (self->size > 1)
        transmit(node, to, &message);
}

static void take_items(lmx_node *node, lmx_group items)
{
    lmx_process *self = &node->self;
    if (items.count != self->units)
        FAULT(node, "it enters with %d items, but has asked for %d; use lmx_enter_with",
              items.count, self->units);
    for (int i = 0; i < items.count; i++)
        if (items.ranks[i] < 0 || items.ranks[i] >= self->capacity)
            FAULT(node, "it enters with item %d, but the items are 0 to %d", items.ranks[i],
                  self->capacity - 1);
    if (!lmx_ids_add(&node->result, items) ||
        !lmx_ids_add(&node->items, lmx_ids_group(&node->result)))
        FAULT(node, "it takes one item twice");
    self->items = lmx_ids_group(&node->items);
}

static void enter_with(lmx_process *self, const int *values, int count)
{
    lmx_node *node = (lmx_node *)self;
    bool needs_no_asking = node->algorithm->exit && !node->algorithm->request;
    if (!node->input)
        FAULT(node, "it enters while only describing");
    if (self->phase != LMX_WAITING && !needs_no_asking)
        FAULT(node, "it enters %s", self->phase == LMX_IDLE ? "unasked" : "while already inside");
    if (count < 0 || (size_t)count > LMX_LARGEST_BODY / sizeof(int))
        FAULT(node, "it enters with a result of %d values", count);
    if (self->phase == LMX_INSIDE || node->fuse.cut)
        return;
    self->phase = LMX_INSIDE;
    self->units = needs_no_asking ? 1 : self->units;
    self->trying = false;
    self->wanted = (lmx_group){0};
    node->result.count = 0;
    if (lmx_families[node->algorithm->family].has_items)
        take_items(node, (lmx_group){count, values});
    while (node->result.count < (size_t)count)
        LMX_PUSH(node->result, values[node->result.count]);
    if (self->explaining)
        lmx_narrate_entry(node);
    node->granted = self->units;
    self->units = self->held += self->units;
}

static void enter(lmx_process *self)
{
    enter_with(self, NULL, 0);
}

static void take_request(lmx_process *self, lmx_request request)
{
    self->units = request.units;
    self->mode = request.mode;
    self->group = request.group;
    self->trying = request.trying;
    self->urgent = request.urgent;
    self->range = request.range;
}

static void refuse(lmx_process *self)
{
    lmx_node *node = (lmx_node *)self;
    if (!node->input || self->phase != LMX_WAITING || !self->trying)
        FAULT(node, "it refuses, but only a waiting request that is `trying` may be refused");
    if (node->fuse.cut)
        return;
    self->phase = self->held ? LMX_INSIDE : LMX_IDLE;
    if (self->explaining)
        lmx_narrate(node, LMX_EVENT_REFUSE)->partial = self->held;
}

static void decide(lmx_process *self, const int *values, bool is_vector)
{
    lmx_node *node = (lmx_node *)self;
    const lmx_family_facts *family = &lmx_families[node->algorithm->family];
    if (!node->input || !family->starts)
        FAULT(node, "it decides, %s",
              node->input ? "but its family has no result" : "while only describing");
    if (!lmx_family_allows(node->algorithm->family, self->size, values[0], is_vector))
        FAULT(node, "it decides %s%d, which is no result of the %s family",
              is_vector ? "a vector that starts with " : "", values[0], family->name);
    if (node->fuse.cut)
        return;
    if (node->on_decide)
        node->on_decide(node, values, is_vector ? self->size : 1);
    if (self->explaining)
        lmx_narrate_decision(node, values, is_vector);
}

static void set_timer(lmx_process *self, lmx_timer kind, int ticks)
{
    lmx_node *node = (lmx_node *)self;
    if (kind != LMX_TIMER_OFF && (!node->algorithm->timer || ticks < 1))
        FAULT(node, "it sets a timer, which needs a `timer` handler and at least 1 tick");
    node->timer = kind;
    node->timer_ticks = ticks;
    node->timer_was_set = true;
}

static const lmx_services services = {
    .send = send,
    .enter = enter,
    .set_timer = set_timer,
    .explain = lmx_narrate_reason,
    .name = lmx_narrate_name,
    .show = lmx_narrate_variable,
    .show_item = lmx_narrate_item,
    .show_role = lmx_narrate_role,
    .decide = decide,
    .enter_with = enter_with,
    .refuse = refuse,
};

/* ---- The step ---- */

static void receive(lmx_node *node, lmx_message message)
{
    if (!(node->algorithm->traits & LMX_READS_CLOCK) &&
        !node->algorithm->messages[message.type].stamped)
        message.clock = node->false_clocks[1];
    node->is_receiving = true;
    node->algorithm->receive(&node->self, node->state, &message);
    node->is_receiving = false;
}

static void receive_from_self(lmx_node *node)
{
    for (size_t next = 0; next < node->to_self.count && !node->fuse.cut;) {
        /* A copy, since the handler may send more and move the queue. */
        int type = (int)node->to_self.at[next];
        size_t bytes = (size_t)node->to_self.at[next + 1];
        uint64_t body[words_for(bytes) + 1];
        memcpy(body, node->to_self.at + next + 2, bytes);
        next += 2 + words_for(bytes);
        if (node->self.explaining)
            lmx_narrate_own_message(node, type);
        receive(node, (lmx_message){node->self.rank, type, *node->clock, bytes, body});
    }
    node->to_self.count = 0;
}

static void start(lmx_node *node)
{
    node->started = true;
    node->algorithm->start(&node->self, node->state);
}

static void give_back(lmx_node *node, const lmx_input *input)
{
    lmx_process *self = &node->self;
    self->held -= input->request.units;
    if (node->items.count) {
        lmx_ids_remove(&node->items, lmx_items_given(node, input));
        self->items = lmx_ids_group(&node->items);
    }
    if (self->phase == LMX_WAITING)
        return;
    self->units = self->held;
    self->phase = self->held ? LMX_INSIDE : LMX_IDLE;
}

static void handle(lmx_node *node, const lmx_input *input)
{
    lmx_process *self = &node->self;
    const lmx_algorithm *algorithm = node->algorithm;
    switch (input->kind) {
    case LMX_EVENT_REQUEST:
        self->phase = LMX_WAITING;
        take_request(self, input->request);
        if (input->downgrades) {
            enter(self);
            (algorithm->exit)(self, node->state, 0);
            break;
        }
        self->wanted = input->items;
        algorithm->request(self, node->state);
        break;
    case LMX_EVENT_CANCEL:
        self->phase = self->held ? LMX_INSIDE : LMX_IDLE;
        algorithm->cancel(self, node->state);
        break;
    case LMX_EVENT_EXIT:
        give_back(node, input);
        (algorithm->exit)(self, node->state, input->request.units); /* SMPI makes `exit` a macro */
        break;
    case LMX_EVENT_RECEIVE:
        if (lmx_node_owes_start(node))
            start(node);
        if (!node->fuse.cut)
            receive(node, input->message);
        break;
    case LMX_EVENT_START: start(node); break;
    case LMX_EVENT_WORK: algorithm->work(self, node->state, input->peer); break;
    case LMX_EVENT_RECOVER:
        node->started = true;
        algorithm->recover(self, node->state);
        break;
    case LMX_EVENT_TIMER:
        node->timer = LMX_TIMER_OFF;
        node->timer_ticks = 0;
        algorithm->timer(self, node->state);
        break;
    default:
        if (algorithm->init)
            algorithm->init(self, node->state);
    }
}

void lmx_node_step(lmx_node *node, const lmx_input *input)
{
    if (input->kind == LMX_EVENT_RECEIVE && input->message.clock > *node->clock)
        *node->clock = input->message.clock;
    *node->clock += input->kind != LMX_EVENT_INIT;
    unsigned readers =
        LMX_READS_CLOCK | (input->kind == LMX_EVENT_REQUEST ? LMX_STAMPS_REQUESTS : 0);
    node->self.clock = node->algorithm->traits & readers ? *node->clock : node->false_clocks[0];
    node->self.explaining = node->narrator;
    node->input = input;
    node->sends = node->digest = 0;
    node->timer_was_set = node->has_answered = node->is_receiving = false;
    node->granted = 0;

    if (node->self.explaining)
        lmx_narrate_step_start(node, input);
    handle(node, input);
    if (node->to_self.count)
        receive_from_self(node);
    if (node->self.phase == LMX_IDLE)
        take_request(&node->self, (lmx_request){0});
    if (node->self.phase == LMX_INSIDE) {
        node->self.units = node->self.held;
        node->self.trying = false;
    }
    node->input = NULL;
    if (node->self.explaining)
        lmx_narrate_step_end(node);
}

void lmx_node_downgrade(lmx_node *node)
{
    assert(node->self.mode == LMX_WRITE && node->self.phase == LMX_INSIDE && node->self.held == 1);
    ++*node->clock;
    if (node->narrator)
        lmx_narrate_step_start(node, &(lmx_input){LMX_EVENT_EXIT, {1}});
    node->self.held = 0;
    lmx_node_step(node, &(lmx_input){LMX_EVENT_REQUEST, {1, LMX_READ}, .downgrades = true});
}

void lmx_node_set_items(lmx_node *node, lmx_group items)
{
    node->items.count = 0;
    lmx_ids_add(&node->items, items);
    node->self.items = lmx_ids_group(&node->items);
}

void lmx_node_crash(lmx_node *node)
{
    size_t kept = node->algorithm->log_bytes;
    memset((char *)node->state + kept, 0, node->state_size - kept);
    set_timer(&node->self, LMX_TIMER_OFF, 0);
    node->fuse = (lmx_fuse){0};
}

void lmx_node_open(lmx_node *node, const lmx_spec *spec, lmx_position position)
{
    lmx_group links = position.links;
    int *own_links = lmx_allocate((size_t)links.count, sizeof(int));
    for (int i = 0; i < links.count; i++)
        own_links[i] = links.ranks[i];
    *node = (lmx_node){
        .self = {.services = &services,
                 .rank = position.rank,
                 .size = position.size,
                 .first = position.first,
                 .links = {links.count, own_links},
                 .linked_from = position.linked_from,
                 .capacity = lmx_spec_capacity(spec),
                 .delay = 1,
                 .homes = position.homes ? position.homes : position.size},
        .algorithm = spec->algorithm,
        .type_count = lmx_message_type_count(spec->algorithm),
    };
    memcpy(node->self.options, spec->options, sizeof spec->options);
    node->state_size = spec->algorithm->state_size(&node->self);
    if (node->state_size > LARGEST_STATE)
        FAULT(node, "its state has %zu bytes; the limit is %d", node->state_size, LARGEST_STATE);
    if (node->state_size < spec->algorithm->log_bytes)
        FAULT(node, "its log_bytes are more than its whole state");
}

void lmx_node_close(lmx_node *node)
{
    free((void *)node->self.links.ranks);
    free(node->result.at);
    free(node->items.at);
    free(node->to_self.at);
}
