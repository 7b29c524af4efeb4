#include "check/model/steps.h"

#include "sim/checked_step.h"

#define NOT_KNOWN UINT32_MAX

static uint32_t intern_pair(step_table *table, intern_set *set, const void *head, size_t head_bytes,
                            const void *rest, size_t rest_bytes)
{
    LMX_RESERVE(table->scratch, (head_bytes + rest_bytes) / sizeof(uint64_t) + 1);
    memcpy(table->scratch.at, head, head_bytes);
    if (rest_bytes)
        memcpy((char *)table->scratch.at + head_bytes, rest, rest_bytes);
    return intern(set, table->scratch.at, head_bytes + rest_bytes);
}

static uint32_t add_local(step_table *table, local head, const void *state)
{
    uint32_t number = intern_pair(table, &table->local_set, &head, sizeof head, state,
                                  table->nodes[head.rank].state_size);
    if (number == table->locals.count) {
        LMX_PUSH(table->locals, head);
        LMX_PUSH(table->timeless_locals, head.clock ? NOT_KNOWN : number);
    }
    return number;
}

static uint32_t add_message(step_table *table, model_message head, const void *body, size_t bytes)
{
    uint32_t number = intern_pair(table, &table->message_set, &head, sizeof head, body, bytes);
    if (number == table->messages.count) {
        bool stamped = table->scenario->spec.algorithm->messages[head.type].stamped;
        LMX_PUSH(table->messages, head);
        LMX_PUSH(table->timeless_messages, head.clock && !stamped ? NOT_KNOWN : number);
    }
    return number;
}

uint32_t steps_list_number(step_table *table, const int *values, int count)
{
    return 1 + intern(&table->lists, values, (size_t)count * sizeof(int));
}

lmx_group steps_list(const step_table *table, uint32_t number)
{
    size_t bytes = 0;
    const void *values = number == NO_LIST ? NULL : interned(&table->lists, number - 1, &bytes);
    return (lmx_group){(int)(bytes / sizeof(int)), values};
}

uint32_t steps_older_local(step_table *table, uint32_t number, int ticks)
{
    local head = table->locals.at[number];
    head.timer_ticks -= ticks;
    return add_local(table, head, interned(&table->local_set, number, NULL) + sizeof head);
}

uint32_t steps_timeless_local(step_table *table, uint32_t number)
{
    if (table->timeless_locals.at[number] == NOT_KNOWN) {
        local head = table->locals.at[number];
        head.clock = 0;
        uint32_t timeless =
            add_local(table, head, interned(&table->local_set, number, NULL) + sizeof head);
        table->timeless_locals.at[number] = timeless;
    }
    return table->timeless_locals.at[number];
}

uint32_t steps_timeless_message(step_table *table, uint32_t number)
{
    if (table->timeless_messages.at[number] == NOT_KNOWN) {
        size_t length;
        const unsigned char *bytes = interned(&table->message_set, number, &length);
        model_message head = table->messages.at[number];
        head.clock = 0;
        uint32_t timeless = add_message(table, head, bytes + sizeof head, length - sizeof head);
        table->timeless_messages.at[number] = timeless;
    }
    return table->timeless_messages.at[number];
}

static uint64_t visible_clock(const lmx_node *node)
{
    if (lmx_families[node->algorithm->family].has_time)
        return (uint64_t)node->self.now;
    return node->algorithm->traits & (LMX_READS_CLOCK | LMX_STAMPS_REQUESTS) ? *node->clock : 0;
}

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    step_table *table = node->driver;
    int size = node->self.size, from = message->from;
    bool everyone = to == LMX_EVERYONE_ELSE;
    bool has_clock = !table->places_stamps || node->algorithm->messages[message->type].stamped;
    for (int peer = everyone ? 0 : to; peer < (everyone ? size : to + 1); peer++) {
        model_message head = {
            has_clock ? visible_clock(node) : 0, from, peer, message->type, from * size + peer,
            node->input->kind == LMX_EVENT_WORK};
        if (peer != from)
            LMX_PUSH(table->sent, add_message(table, head, message->body, message->bytes));
    }
}

static void on_decide(lmx_node *node, const int *values, int count)
{
    step_table *table = node->driver;
    local *head = table->stepping;
    uint32_t decision = steps_list_number(table, values, count);
    head->wavered |= node->algorithm->family != LMX_ELECTION && head->decision != NO_LIST &&
                     head->decision != decision;
    head->decision = decision;
}

/* Puts the process's node into the local state of this number, ready for a step. */
static lmx_node *restore(step_table *table, uint32_t number)
{
    local head = table->locals.at[number];
    lmx_node *node = &table->nodes[head.rank];
    memcpy(node->state, interned(&table->local_set, number, NULL) + sizeof head, node->state_size);
    table->clock = head.clock;
    node->self.phase = (lmx_phase)head.phase;
    node->self.units = head.units;
    node->self.trying = head.trying;
    node->self.held = head.held;
    node->self.mode = (lmx_mode)head.mode;
    node->self.group = head.group;
    lmx_request request = steps_request(table, head.units, head.mode, head.group, head.trying);
    node->self.urgent = request.urgent;
    node->self.range = request.range;
    lmx_node_set_items(node, steps_list(table, head.items));
    node->timer = (lmx_timer)head.timer;
    node->timer_ticks = head.timer_ticks;
    node->started = head.started;
    node->self.value = head.value;
    lmx_group lies = steps_list(table, head.lies);
    for (table->lies.count = 0; table->lies.count < (size_t)lies.count;)
        LMX_PUSH(table->lies, lies.ranks[table->lies.count]);
    node->self.lies = lies.count ? table->lies.at : NULL;
    return node;
}

static lmx_input input_for(step_table *table, stimulus given)
{
    lmx_input input = {.kind = step_event_kind((step_verb)given.verb)};
    if (given.verb != DO_DELIVER) {
        *(given.verb == DO_WORK ? &input.peer : &input.request.units) = (int)given.value;
        input.request =
            steps_request(table, input.request.units, given.mode, given.group, given.trying);
        return input;
    }
    size_t length;
    const unsigned char *bytes = interned(&table->message_set, given.value, &length);
    model_message head = table->messages.at[given.value];
    length -= sizeof head;
    LMX_RESERVE(table->body, length / sizeof(uint64_t) + 1);
    memcpy(table->body.at, bytes + sizeof head, length);
    input.message = (lmx_message){head.from, head.type, head.clock, length, table->body.at};
    return input;
}

/* The local state after a crash. Almost all is forgotten, but a commit or an announcement cannot be
 * taken back, so those stay. */
static uint32_t crash(step_table *table, lmx_node *node, local head)
{
    local wreck = {.rank = head.rank, .crashed = true, .value = head.value, .lies = head.lies};
    if (node->algorithm->family == LMX_COMMIT || lmx_families[node->algorithm->family].announces) {
        wreck.decision = head.decision;
        wreck.wavered = head.wavered;
    }
    lmx_node_crash(node);
    return add_local(table, wreck, node->state);
}

static void note_wait(lmx_process *self, lmx_role role, int value)
{
    step_table *table = ((lmx_node *)self)->driver;
    if (role == LMX_WAITS_FOR && value >= 0 && value < self->size)
        LMX_PUSH(table->waits_for, value);
}

static const char *no_name(lmx_process *self, int rank)
{
    return "";
}

static void ignore_variable(lmx_process *self, const char *name, lmx_form form, int64_t number,
                            const char *text)
{
}

static void ignore_item(lmx_process *self, const char *format, ...) {}

/* The list of ranks that the process waits for. An algorithm tells that only in its `describe`
 * handler, so this calls it with services that ignore everything else. */
static uint32_t find_waits(step_table *table, lmx_node *node)
{
    const lmx_services *usual = node->self.services;
    lmx_services listening = *usual;
    listening.name = no_name;
    listening.show = ignore_variable;
    listening.show_item = ignore_item;
    listening.show_role = note_wait;
    table->waits_for.count = 0;
    node->self.services = &listening;
    node->algorithm->describe(&node->self, node->state);
    node->self.services = usual;
    return table->waits_for.count
               ? steps_list_number(table, table->waits_for.at, (int)table->waits_for.count)
               : NO_LIST;
}

static response take_step(step_table *table, stimulus given)
{
    local head = table->locals.at[given.local];
    response result = {.first_sent = (uint32_t)table->sent.count};
    lmx_node *node = restore(table, given.local);
    if (given.verb == DO_CRASH) {
        result.local = crash(table, node, head);
        return result;
    }
    lmx_input input = input_for(table, given);
    table->clock = table->places_stamps && given.jump ? given.jump - 1 : table->clock + given.jump;
    const lmx_family_facts *family = scenario_family(table->scenario);
    uint64_t arrival = input.message.clock + given.jump;
    node->self.now = family->has_time ? (int64_t)(arrival > head.clock ? arrival : head.clock) : 0;
    table->stepping = &head;
    table->latest = given;
    node->fuse = (lmx_fuse){.lit = given.fuse, .sends_left = (int)given.fuse - 1, .type = ANY_TYPE};
    checked_step(node, &input, table->scenario->names);
    table->stepping = NULL;
    result.step = running_step.steps;
    head.left -= head.left != UNLIMITED && (given.verb == DO_REQUEST || given.verb == DO_WORK);
    if (given.verb == DO_REQUEST)
        head.asked_at = node->algorithm->traits & LMX_PROMISES_ORDER ? table->clock : 0;
    result.entered = node->granted;
    result.asked_at = head.asked_at;

    head.asked_at = node->self.phase == LMX_WAITING ? head.asked_at : 0;
    head.trying = node->self.trying;
    uint64_t heard = input.message.clock + given.jump;
    head.clock = !table->places_stamps ? visible_clock(node)
                 : !head.left          ? 0
                 : heard > head.clock  ? heard
                                       : head.clock;
    head.phase = (int)node->self.phase;
    head.units = node->self.units;
    head.held = node->self.held;
    head.mode = (uint16_t)node->self.mode;
    head.group = (uint16_t)node->self.group;
    head.items = node->items.count
                     ? steps_list_number(table, node->items.at, (int)node->items.count)
                     : NO_LIST;
    head.waits_for = family->has_waits ? find_waits(table, node) : NO_LIST;
    head.timer = (int)node->timer;
    head.timer_ticks = node->timer_ticks;
    head.started = node->started;
    head.crashed = false;
    result.local =
        node->fuse.blown ? crash(table, node, head) : add_local(table, head, node->state);
    result.sent_count = (uint32_t)table->sent.count - result.first_sent;
    return result;
}

response steps_respond(step_table *table, stimulus input)
{
    uint32_t number = intern(&table->stimuli, &input, sizeof input);
    if (number == table->responses.count) {
        response result = take_step(table, input);
        LMX_PUSH(table->responses, result);
    }
    return table->responses.at[number];
}

bool steps_keep_invariant(step_table *table, const uint32_t *locals)
{
    int size = table->scenario->size;
    const lmx_process *processes[size];
    const void *states[size];
    for (int rank = 0; rank < size; rank++) {
        const lmx_node *node = restore(table, locals[rank]);
        processes[rank] = &node->self;
        states[rank] = node->state;
    }
    return !table->scenario->spec.algorithm->invariant(processes, states);
}

void steps_repeat_all(step_table *table)
{
    for (uint32_t number = (uint32_t)table->responses.count; number-- > 0;) {
        stimulus given;
        memcpy(&given, interned(&table->stimuli, number, NULL), sizeof given);
        response before = table->responses.at[number], now = take_step(table, given);
        bool same = now.local == before.local && now.sent_count == before.sent_count;
        for (uint32_t i = 0; same && i < now.sent_count; i++)
            same = table->sent.at[now.first_sent + i] == table->sent.at[before.first_sent + i];
        table->sent.count = now.first_sent;
        lmx_input input = input_for(table, given);
        if (!same && running_step.mirror)
            *running_step.mirror = before.step;
        if (!same)
            report_impure_step(restore(table, given.local), &input);
    }
}

uint32_t steps_blank(step_table *table, local start)
{
    lmx_node *node = &table->nodes[start.rank];
    return add_local(table, start, memset(node->state, 0, node->state_size));
}

void steps_open(step_table *table, const scenario *s)
{
    *table = (step_table){.scenario = s, .nodes = lmx_allocate((size_t)s->size, sizeof(lmx_node))};
    for (int rank = 0; rank < s->size; rank++) {
        lmx_node *node = &table->nodes[rank];
        scenario_open_node(s, node, rank);
        node->on_decide = on_decide;
        node->clock = &table->clock;
        node->transmit = transmit;
        node->driver = table;
    }
}

size_t steps_memory(const step_table *table)
{
    return intern_memory(&table->local_set) + intern_memory(&table->message_set) +
           intern_memory(&table->stimuli) + table->locals.count * (sizeof(local) + sizeof(int)) +
           table->messages.count * (sizeof(model_message) + sizeof(int)) +
           table->responses.count * sizeof(response) + table->sent.count * sizeof(uint32_t);
}

void steps_close(step_table *table)
{
    for (int rank = 0; rank < table->scenario->size; rank++)
        scenario_close_node(&table->nodes[rank]);
    intern_free(&table->local_set);
    intern_free(&table->message_set);
    intern_free(&table->stimuli);
    intern_free(&table->lists);
    void *blocks[] = {table->nodes,
                      table->locals.at,
                      table->messages.at,
                      table->sent.at,
                      table->scratch.at,
                      table->responses.at,
                      table->body.at,
                      table->lies.at,
                      table->waits_for.at,
                      table->timeless_locals.at,
                      table->timeless_messages.at};
    for (int i = 0; i < LMX_LENGTH(blocks); i++)
        free(blocks[i]);
}
