#include "core/recorder.h"

#include "core/family.h"

static lmx_recorder *recorder_of(lmx_process *self)
{
    return ((lmx_node *)self)->recorder;
}

static int run_rank(const lmx_recorder *recorder, int rank)
{
    return recorder->members ? recorder->members[rank] : rank;
}

static const char *keep(lmx_recorder *recorder, const lmx_text *text)
{
    return text->count ? lmx_arena_copy(&recorder->journal->log->strings, text->at, text->count)
                       : NULL;
}

/* ---- Reasons ---- */

const char *lmx_record_name(lmx_process *self, int rank)
{
    lmx_recorder *recorder = recorder_of(self);
    if (!recorder || rank < 0 || rank >= self->size)
        return "nobody";
    return recorder->journal->names[run_rank(recorder, rank)];
}

void lmx_record_own_message(lmx_node *node, int type)
{
    node->recorder->own_message = node->algorithm->messages[type].name;
}

void lmx_record_reason(lmx_process *self, const char *format, ...)
{
    lmx_recorder *recorder = recorder_of(self);
    lmx_text_separate(&recorder->reason, "; ");
    if (recorder->own_message)
        lmx_text_printf(&recorder->reason,
                        "its %s to itself needs no message: ", recorder->own_message);
    recorder->own_message = NULL;
    va_list arguments;
    va_start(arguments, format);
    lmx_text_vprintf(&recorder->reason, format, arguments);
    va_end(arguments);
}

/* ---- Variables ---- */

static void close_list(lmx_recorder *recorder)
{
    if (!recorder->in_list)
        return;
    if (recorder->items > LMX_MOST_ITEMS_SHOWN)
        lmx_text_printf(&recorder->showing, ",\"and %d more\"",
                        recorder->items - LMX_MOST_ITEMS_SHOWN);
    lmx_text_add(&recorder->showing, "]\n");
    recorder->in_list = false;
}

void lmx_record_variable(lmx_process *self, const char *name, lmx_form form, int64_t number,
                         const char *text)
{
    lmx_recorder *recorder = recorder_of(self);
    if (!recorder)
        return;
    lmx_text *out = &recorder->showing;
    close_list(recorder);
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
        recorder->in_list = true;
        recorder->items = 0;
        break;
    }
}

void lmx_record_item(lmx_process *self, const char *format, ...)
{
    lmx_recorder *recorder = recorder_of(self);
    if (!recorder || !recorder->in_list || ++recorder->items > LMX_MOST_ITEMS_SHOWN)
        return;
    va_list arguments;
    va_start(arguments, format);
    lmx_text_clear(&recorder->scratch);
    lmx_text_vprintf(&recorder->scratch, format, arguments);
    va_end(arguments);
    if (recorder->items > 1)
        lmx_text_add(&recorder->showing, ",");
    lmx_text_add_json(&recorder->showing, recorder->scratch.at);
}

void lmx_record_role(lmx_process *self, lmx_role role, int value)
{
    lmx_recorder *recorder = recorder_of(self);
    if (!recorder)
        return;
    bool is_rank = value >= 0 && value < self->size;
    lmx_roles *roles = &recorder->role_values;
    if (role == LMX_HOLDS_TOKEN) {
        roles->has_token_role = true;
        roles->holds_token = value;
        lmx_text_printf(&recorder->roles, "\"holds_token\":%s\n", value ? "true" : "false");
    } else if (role == LMX_POINTS_TO && is_rank) {
        roles->points_to = run_rank(recorder, value);
        lmx_text_printf(&recorder->roles, "\"points_to\":%d\n", roles->points_to);
    } else if (role == LMX_WAITS_FOR && is_rank && roles->waits_for.count < LMX_MOST_ITEMS_SHOWN) {
        recorder->awaited[roles->waits_for.count++] = run_rank(recorder, value);
        lmx_text_separate(&recorder->waits_for, ",");
        lmx_text_printf(&recorder->waits_for, "%d", run_rank(recorder, value));
    }
}

static void start_showing(lmx_recorder *recorder)
{
    lmx_text_clear(&recorder->showing);
    lmx_text_clear(&recorder->roles);
    lmx_text_clear(&recorder->waits_for);
    recorder->role_values = (lmx_roles){~0U, .points_to = LMX_NOBODY};
    recorder->in_list = false;
}

static const lmx_roles *keep_roles(lmx_recorder *recorder)
{
    lmx_arena *memory = &recorder->journal->log->strings;
    lmx_roles *roles = lmx_arena_duplicate(memory, &recorder->role_values, 1, sizeof *roles);
    roles->waits_for.ranks =
        lmx_arena_duplicate(memory, recorder->awaited, (size_t)roles->waits_for.count, sizeof(int));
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
static const char *changes_since(lmx_recorder *recorder, const char *before)
{
    const char *now = lmx_text_string(&recorder->showing);
    lmx_text *object = &recorder->scratch;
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
    return keep(recorder, object);
}

static const char *changed_variables(lmx_node *node)
{
    lmx_recorder *recorder = node->recorder;
    if (!node->algorithm->describe)
        return NULL;
    start_showing(recorder);
    node->algorithm->describe(&node->self, node->state);
    close_list(recorder);
    lmx_text_add(&recorder->showing, lmx_text_string(&recorder->roles));
    lmx_text_printf(&recorder->showing, "\"waits_for\":[%s]\n",
                    lmx_text_string(&recorder->waits_for));
    const char *changes = changes_since(recorder, lmx_text_string(&recorder->shown));
    lmx_text before = recorder->shown;
    recorder->shown = recorder->showing;
    recorder->showing = before;
    return changes;
}

void lmx_recorder_variables(const lmx_recorder *recorder, lmx_text *object)
{
    const char *lines = lmx_text_string(&recorder->shown);
    lmx_text_add(object, "{");
    for (const char *line = lines; *line; line += line_length(line) + 1)
        lmx_text_printf(object, "%s%.*s", line == lines ? "" : ",", (int)line_length(line), line);
    lmx_text_add(object, "}");
}

static const char *payload_of(lmx_node *node, const lmx_message *message)
{
    if (!node->algorithm->describe_message)
        return NULL;
    start_showing(node->recorder);
    node->algorithm->describe_message(&node->self, message);
    close_list(node->recorder);
    return changes_since(node->recorder, "");
}

/* ---- Events ---- */

lmx_event *lmx_record(lmx_node *node, lmx_event_kind kind)
{
    lmx_recorder *recorder = node->recorder;
    lmx_event *event =
        lmx_log_add(recorder->journal->log, kind, run_rank(recorder, node->self.rank), *node->clock,
                    recorder->journal->time);
    event->lock = recorder->lock;
    return event;
}

void lmx_record_arrival(lmx_node *node, lmx_event_kind kind, const lmx_message *message,
                        uint64_t id)
{
    lmx_event *event = lmx_record(node, kind);
    event->peer = run_rank(node->recorder, message->from);
    event->type = node->algorithm->messages[message->type].name;
    event->id = id;
}

static const lmx_group *keep_group(lmx_recorder *recorder, lmx_group numbers)
{
    lmx_arena *memory = &recorder->journal->log->strings;
    numbers.ranks = lmx_arena_duplicate(memory, numbers.ranks, (size_t)numbers.count, sizeof(int));
    return lmx_arena_duplicate(memory, &numbers, 1, sizeof numbers);
}

void lmx_record_step_start(lmx_node *node, const lmx_input *input)
{
    lmx_recorder *recorder = node->recorder;
    recorder->step = recorder->journal->log->events.count;
    recorder->own_message = NULL;
    lmx_text_clear(&recorder->reason);
    if (input->kind == LMX_EVENT_RECEIVE) {
        lmx_record_arrival(node, input->kind, &input->message, input->id);
        return;
    }
    lmx_event *event = lmx_record(node, input->kind);
    lmx_event_set_request(event, input->request);
    event->peer = input->kind == LMX_EVENT_WORK ? run_rank(recorder, input->peer) : LMX_NOBODY;
    if (input->kind == LMX_EVENT_REQUEST || input->kind == LMX_EVENT_CANCEL ||
        input->kind == LMX_EVENT_EXIT)
        event->partial =
            node->self.held > (input->kind == LMX_EVENT_EXIT ? input->request.units : 0);
    if (input->kind == LMX_EVENT_EXIT && node->items.count)
        event->items = keep_group(recorder, lmx_items_given(node, input));
}

uint64_t lmx_record_send(lmx_node *node, int to, const lmx_message *message)
{
    lmx_recorder *recorder = node->recorder;
    uint64_t first_id = recorder->journal->last_id + 1;
    const char *payload = payload_of(node, message);
    bool everyone = to == LMX_EVERYONE_ELSE;
    for (int peer = everyone ? 0 : to; peer < (everyone ? node->self.size : to + 1); peer++) {
        if (peer == node->self.rank)
            continue;
        lmx_event *event = lmx_record(node, LMX_EVENT_SEND);
        event->peer = run_rank(recorder, peer);
        event->type = node->algorithm->messages[message->type].name;
        event->id = ++recorder->journal->last_id;
        event->payload = payload;
    }
    return first_id;
}

static void set_numbers(lmx_recorder *recorder, lmx_event *event, lmx_group numbers, bool as_list)
{
    lmx_text *json = &recorder->scratch;
    lmx_text_clear(json);
    for (int i = 0; i < numbers.count; i++)
        lmx_text_printf(json, "%s%d", i ? "," : as_list ? "[" : "", numbers.ranks[i]);
    lmx_text_add(json, as_list ? "]" : "");
    event->value = keep(recorder, json);
    event->numbers = keep_group(recorder, numbers);
}

void lmx_record_entry(lmx_node *node)
{
    lmx_event *event = lmx_record(node, LMX_EVENT_ENTER);
    lmx_event_set_request(event, lmx_request_of(&node->self));
    event->partial = node->self.held;
    if (node->result.count)
        set_numbers(node->recorder, event, (lmx_group){(int)node->result.count, node->result.at},
                    true);
}

void lmx_record_decision(lmx_node *node, const int *values, bool is_vector)
{
    const char *const *words = lmx_families[node->algorithm->family].results;
    lmx_recorder *recorder = node->recorder;
    lmx_event *event = lmx_record(node, LMX_EVENT_DECIDE);
    set_numbers(recorder, event, (lmx_group){is_vector ? node->self.size : 1, values}, is_vector);
    if (words) {
        lmx_text_clear(&recorder->scratch);
        lmx_text_add_json(&recorder->scratch, words[values[0]]);
        event->value = keep(recorder, &recorder->scratch);
    }
}

void lmx_record_step_end(lmx_node *node)
{
    lmx_recorder *recorder = node->recorder;
    const char *state = changed_variables(node);
    lmx_event *opening = &recorder->journal->log->events.at[recorder->step];
    opening->text = keep(recorder, &recorder->reason);
    opening->state = state;
    opening->roles = state ? keep_roles(recorder) : NULL;
}

void lmx_recorder_free(lmx_recorder *recorder)
{
    lmx_text_free(&recorder->reason);
    lmx_text_free(&recorder->scratch);
    lmx_text_free(&recorder->shown);
    lmx_text_free(&recorder->showing);
    lmx_text_free(&recorder->roles);
    lmx_text_free(&recorder->waits_for);
}
