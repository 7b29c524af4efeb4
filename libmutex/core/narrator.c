#include "core/narrator.h"

#include "core/family.h"

static lmx_narrator *narrator_of(lmx_process *self)
{
    return ((lmx_node *)self)->narrator;
}

static int run_rank(const lmx_narrator *narrator, int rank)
{
    return narrator->members ? narrator->members[rank] : rank;
}

static const char *keep(lmx_narrator *narrator, const lmx_text *text)
{
    return text->count ? lmx_arena_copy(&narrator->journal->log->strings, text->at, text->count)
                       : NULL;
}

/* ---- Reasons ---- */

const char *lmx_narrate_name(lmx_process *self, int rank)
{
    lmx_narrator *narrator = narrator_of(self);
    if (!narrator || rank < 0 || rank >= self->size)
        return "nobody";
    return narrator->journal->names[run_rank(narrator, rank)];
}

void lmx_narrate_own_message(lmx_node *node, int type)
{
    node->narrator->own_message = node->algorithm->messages[type].name;
}

void lmx_narrate_reason(lmx_process *self, const char *format, ...)
{
    lmx_narrator *narrator = narrator_of(self);
    lmx_text_separate(&narrator->reason, "; ");
    if (narrator->own_message)
        lmx_text_printf(&narrator->reason,
                        "its %s to itself needs no message: ", narrator->own_message);
    narrator->own_message = NULL;
    va_list arguments;
    va_start(arguments, format);
    lmx_text_vprintf(&narrator->reason, format, arguments);
    va_end(arguments);
}

/* ---- Variables ---- */

static void close_list(lmx_narrator *narrator)
{
    if (!narrator->in_list)
        return;
    if (narrator->items > LMX_MOST_ITEMS_SHOWN)
        lmx_text_printf(&narrator->showing, ",\"and %d more\"",
                        narrator->items - LMX_MOST_ITEMS_SHOWN);
    lmx_text_add(&narrator->showing, "]\n");
    narrator->in_list = false;
}

void lmx_narrate_variable(lmx_process *self, const char *name, lmx_form form, int64_t number,
                          const char *text)
{
    lmx_narrator *narrator = narrator_of(self);
    if (!narrator)
        return;
    lmx_text *out = &narrator->showing;
    close_list(narrator);
    lmx_text_add_json(out, name);
    lmx_text_add(out, ":");
    switch (form) {
    case LMX_AS_NUMBER: lmx_text_printf(out, "%lld\n", (long long)number); break;
    case LMX_AS_FLAG: lmx_text_add(out, number ? "true\n" : "false\n"); break;
    case LMX_AS_TEXT:
        lmx_text_add_json(out, text ? text : "");
        lmx_text_add(out, "\n");
        break;
    case LMX_AS_LIST:
        lmx_text_add(out, "[");
        narrator->in_list = true;
        narrator->items = 0;
        break;
    }
}

void lmx_narrate_item(lmx_process *self, const char *format, ...)
{
    lmx_narrator *narrator = narrator_of(self);
    if (!narrator || !narrator->in_list || ++narrator->items > LMX_MOST_ITEMS_SHOWN)
        return;
    va_list arguments;
    va_start(arguments, format);
    lmx_text_clear(&narrator->scratch);
    lmx_text_vprintf(&narrator->scratch, format, arguments);
    va_end(arguments);
    if (narrator->items > 1)
        lmx_text_add(&narrator->showing, ",");
    lmx_text_add_json(&narrator->showing, narrator->scratch.at);
}

void lmx_narrate_role(lmx_process *self, lmx_role role, int value)
{
    lmx_narrator *narrator = narrator_of(self);
    if (!narrator)
        return;
    bool is_rank = value >= 0 && value < self->size;
    lmx_roles *roles = &narrator->role_values;
    if (role == LMX_HOLDS_TOKEN) {
        roles->has_token_role = true;
        roles->holds_token = value;
        lmx_text_printf(&narrator->roles, "\"holds_token\":%s\n", value ? "true" : "false");
    } else if (role == LMX_POINTS_TO && is_rank) {
        roles->points_to = run_rank(narrator, value);
        lmx_text_printf(&narrator->roles, "\"points_to\":%d\n", roles->points_to);
    } else if (role == LMX_KEEPS && value >= 0 && value < ((lmx_node *)self)->type_count &&
               value < LMX_MOST_KEPT) {
        roles->keeps |= 1U << value;
    } else if (role == LMX_WAITS_FOR && is_rank && roles->waits_for.count < LMX_MOST_ITEMS_SHOWN) {
        narrator->awaited[roles->waits_for.count++] = run_rank(narrator, value);
        lmx_text_separate(&narrator->waits_for, ",");
        lmx_text_printf(&narrator->waits_for, "%d", run_rank(narrator, value));
    }
}

static void start_showing(lmx_narrator *narrator)
{
    lmx_text_clear(&narrator->showing);
    lmx_text_clear(&narrator->roles);
    lmx_text_clear(&narrator->waits_for);
    narrator->role_values = (lmx_roles){~0U, .points_to = LMX_NOBODY};
    narrator->in_list = false;
}

static const lmx_roles *keep_roles(lmx_narrator *narrator)
{
    lmx_arena *memory = &narrator->journal->log->strings;
    lmx_roles *roles = lmx_arena_duplicate(memory, &narrator->role_values, 1, sizeof *roles);
    roles->waits_for.ranks =
        lmx_arena_duplicate(memory, narrator->awaited, (size_t)roles->waits_for.count, sizeof(int));
    return roles;
}

static size_t line_length(const char *line)
{
    return (size_t)(strchr(line, '\n') - line);
}

static bool has_line_starting(const char *lines, const char *start, size_t length)
{
    for (; *lines; lines += line_length(lines) + 1)
        if (strncmp(lines, start, length) == 0)
            return true;
    return false;
}

/* With its quotes and colon. */
static size_t key_length(const char *line)
{
    size_t length = 1;
    while (line[length] != '"')
        length += line[length] == '\\' ? 2 : 1;
    return length + 2;
}

/* A JSON object of what is being shown and is not in `before`, with null for what has gone. */
static const char *changes_since(lmx_narrator *narrator, const char *before)
{
    const char *now = lmx_text_string(&narrator->showing);
    lmx_text *object = &narrator->scratch;
    lmx_text_clear(object);
    for (const char *line = now; *line; line += line_length(line) + 1) {
        if (!has_line_starting(before, line, line_length(line) + 1)) {
            lmx_text_add(object, object->count ? "," : "{");
            lmx_text_add_bytes(object, line, line_length(line));
        }
    }
    for (const char *line = before; *line; line += line_length(line) + 1)
        if (!has_line_starting(now, line, key_length(line)))
            lmx_text_printf(object, "%s%.*snull", object->count ? "," : "{", (int)key_length(line),
                            line);
    lmx_text_separate(object, "}");
    return keep(narrator, object);
}

static void show_kept(lmx_node *node)
{
    lmx_text *out = &node->narrator->showing;
    uint32_t keeps = node->narrator->role_values.keeps;
    for (uint32_t left = keeps; left; left &= left - 1) {
        lmx_text_add(out, left == keeps ? "\"keeps\":[" : ",");
        lmx_text_add_json(out, node->algorithm->messages[__builtin_ctz(left)].name);
    }
    lmx_text_add(out, keeps ? "]\n" : "");
}

static const char *changed_variables(lmx_node *node)
{
    lmx_narrator *narrator = node->narrator;
    if (!node->algorithm->describe)
        return NULL;
    start_showing(narrator);
    node->algorithm->describe(&node->self, node->state);
    close_list(narrator);
    lmx_text_add(&narrator->showing, lmx_text_string(&narrator->roles));
    show_kept(node);
    lmx_text_printf(&narrator->showing, "\"waits_for\":[%s]\n",
                    lmx_text_string(&narrator->waits_for));
    const char *changes = changes_since(narrator, lmx_text_string(&narrator->shown));
    lmx_text before = narrator->shown;
    narrator->shown = narrator->showing;
    narrator->showing = before;
    return changes;
}

void lmx_narrator_variables(const lmx_narrator *narrator, lmx_text *object)
{
    const char *lines = lmx_text_string(&narrator->shown);
    lmx_text_add(object, "{");
    for (const char *line = lines; *line; line += line_length(line) + 1)
        lmx_text_printf(object, "%s%.*s", line == lines ? "" : ",", (int)line_length(line), line);
    lmx_text_add(object, "}");
}

static const char *payload_of(lmx_node *node, const lmx_message *message)
{
    if (!node->algorithm->describe_message)
        return NULL;
    start_showing(node->narrator);
    node->algorithm->describe_message(&node->self, message);
    close_list(node->narrator);
    return changes_since(node->narrator, "");
}

/* ---- Events ---- */

lmx_event *lmx_narrate(lmx_node *node, lmx_event_kind kind)
{
    lmx_narrator *narrator = node->narrator;
    lmx_event *event =
        lmx_log_add(narrator->journal->log, kind, run_rank(narrator, node->self.rank), *node->clock,
                    narrator->journal->time);
    event->lock = narrator->lock;
    return event;
}

void lmx_narrate_arrival(lmx_node *node, lmx_event_kind kind, const lmx_message *message,
                         uint64_t id)
{
    lmx_event *event = lmx_narrate(node, kind);
    event->peer = run_rank(node->narrator, message->from);
    event->type = node->algorithm->messages[message->type].name;
    event->id = id;
}

static const lmx_group *keep_group(lmx_narrator *narrator, lmx_group numbers)
{
    lmx_arena *memory = &narrator->journal->log->strings;
    numbers.ranks = lmx_arena_duplicate(memory, numbers.ranks, (size_t)numbers.count, sizeof(int));
    return lmx_arena_duplicate(memory, &numbers, 1, sizeof numbers);
}

void lmx_narrate_step_start(lmx_node *node, const lmx_input *input)
{
    lmx_narrator *narrator = node->narrator;
    narrator->step = narrator->journal->log->events.count;
    narrator->own_message = NULL;
    lmx_text_clear(&narrator->reason);
    if (input->kind == LMX_EVENT_RECEIVE) {
        lmx_narrate_arrival(node, input->kind, &input->message, input->id);
        return;
    }
    lmx_event *event = lmx_narrate(node, input->kind);
    lmx_event_set_request(event, input->request);
    if (input->kind == LMX_EVENT_EXIT || input->kind == LMX_EVENT_CANCEL)
        event->range = node->self.range;
    event->peer = input->kind == LMX_EVENT_WORK ? run_rank(narrator, input->peer) : LMX_NOBODY;
    if (input->kind == LMX_EVENT_REQUEST || input->kind == LMX_EVENT_CANCEL ||
        input->kind == LMX_EVENT_EXIT)
        event->partial =
            node->self.held > (input->kind == LMX_EVENT_EXIT ? input->request.units : 0);
    if (input->kind == LMX_EVENT_EXIT && node->items.count)
        event->items = keep_group(narrator, lmx_items_given(node, input));
}

uint64_t lmx_narrate_send(lmx_node *node, int to, const lmx_message *message)
{
    lmx_narrator *narrator = node->narrator;
    uint64_t first_id = narrator->journal->last_id + 1;
    const char *payload = payload_of(node, message);
    bool everyone = to == LMX_EVERYONE_ELSE;
    for (int peer = everyone ? 0 : to; peer < (everyone ? node->self.size : to + 1); peer++) {
        if (peer == node->self.rank)
            continue;
        lmx_event *event = lmx_narrate(node, LMX_EVENT_SEND);
        event->peer = run_rank(narrator, peer);
        event->type = node->algorithm->messages[message->type].name;
        event->id = ++narrator->journal->last_id;
        event->payload = payload;
    }
    return first_id;
}

static void set_numbers(lmx_narrator *narrator, lmx_event *event, lmx_group numbers, bool as_list)
{
    lmx_text *json = &narrator->scratch;
    lmx_text_clear(json);
    for (int i = 0; i < numbers.count; i++)
        lmx_text_printf(json, "%s%d", i ? "," : as_list ? "[" : "", numbers.ranks[i]);
    lmx_text_add(json, as_list ? "]" : "");
    event->value = keep(narrator, json);
    event->numbers = keep_group(narrator, numbers);
}

void lmx_narrate_result(lmx_narrator *narrator, lmx_event *entry, lmx_group result)
{
    set_numbers(narrator, entry, result, true);
}

void lmx_narrate_entry(lmx_node *node)
{
    lmx_event *event = lmx_narrate(node, LMX_EVENT_ENTER);
    lmx_event_set_request(event, lmx_request_of(&node->self));
    event->partial = node->self.held;
    if (node->result.count)
        lmx_narrate_result(node->narrator, event, lmx_ids_group(&node->result));
}

void lmx_narrate_decision(lmx_node *node, const int *values, bool is_vector)
{
    const char *const *words = lmx_families[node->algorithm->family].results;
    lmx_narrator *narrator = node->narrator;
    lmx_event *event = lmx_narrate(node, LMX_EVENT_DECIDE);
    set_numbers(narrator, event, (lmx_group){is_vector ? node->self.size : 1, values}, is_vector);
    if (words) {
        lmx_text_clear(&narrator->scratch);
        lmx_text_add_json(&narrator->scratch, words[values[0]]);
        event->value = keep(narrator, &narrator->scratch);
    }
}

void lmx_narrate_step_end(lmx_node *node)
{
    lmx_narrator *narrator = node->narrator;
    const char *state = changed_variables(node);
    lmx_event *opening = &narrator->journal->log->events.at[narrator->step];
    opening->text = keep(narrator, &narrator->reason);
    opening->state = state;
    opening->roles = state ? keep_roles(narrator) : NULL;
}

void lmx_narrator_free(lmx_narrator *narrator)
{
    lmx_text_free(&narrator->reason);
    lmx_text_free(&narrator->scratch);
    lmx_text_free(&narrator->shown);
    lmx_text_free(&narrator->showing);
    lmx_text_free(&narrator->roles);
    lmx_text_free(&narrator->waits_for);
}
