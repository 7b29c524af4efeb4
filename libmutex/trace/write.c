#include "trace/write.h"

#include "core/registry.h"

static lmx_group in_run_ranks(lmx_group group, const int *members, lmx_arena *memory)
{
    int *ranks = lmx_arena_allocate(memory, (size_t)group.count, sizeof(int));
    for (int i = 0; i < group.count; i++) {
        int rank = group.ranks ? group.ranks[i] : i;
        ranks[i] = members ? members[rank] : rank;
    }
    return (lmx_group){group.count, ranks};
}

lmx_lock_info lmx_lock_info_of(const lmx_node *node, const lmx_spec *spec, const int *members,
                               lmx_arena *memory)
{
    const lmx_process *self = &node->self;
    const lmx_algorithm *algorithm = node->algorithm;
    lmx_text spec_text = {0};
    lmx_spec_format(spec, &spec_text);
    lmx_lock_info lock = {
        .name = lmx_arena_string(memory, spec->name),
        .algorithm = lmx_arena_string(memory, spec_text.at),
        .family = lmx_families[algorithm->family].name,
        .summary = algorithm->summary,
        .theory = algorithm->theory,
        .points_to = algorithm->points_to,
        .capacity = self->capacity,
        .promises_order = algorithm->traits & LMX_PROMISES_ORDER,
        .cost = algorithm->cost ? algorithm->cost(self) : (lmx_cost){0, -1},
        .members = in_run_ranks((lmx_group){self->size, NULL}, members, memory),
        .shape = algorithm->shape,
        .first = members ? members[self->first] : self->first,
        .type_count = node->type_count,
        .types = algorithm->messages,
        .tolerance = lmx_families[algorithm->family].has_time ? node->self.delay : 0,
        .obeys_first = algorithm->traits & LMX_OBEYS_FIRST,
    };
    lmx_text_free(&spec_text);
    if (lock.shape != LMX_NO_LINKS) {
        lock.links = lmx_arena_allocate(memory, (size_t)self->size, sizeof(lmx_group));
        lock.links[self->rank] = in_run_ranks(self->links, members, memory);
    }
    return lock;
}

void lmx_write_string(lmx_text *out, const char *key, const char *string)
{
    if (!string)
        return;
    lmx_text_printf(out, ",\"%s\":", key);
    lmx_text_add_json(out, string);
}

static void write_list(lmx_text *out, lmx_group group)
{
    lmx_text_add(out, "[");
    for (int i = 0; i < group.count; i++)
        lmx_text_printf(out, "%s%d", i ? "," : "", group.ranks[i]);
    lmx_text_add(out, "]");
}

void lmx_write_ranks(lmx_text *out, const char *key, lmx_group group)
{
    lmx_text_printf(out, ",\"%s\":", key);
    write_list(out, group);
}

/* Not with %f, whose decimal point follows the locale of the user's program. */
void lmx_write_decimal(lmx_text *out, const char *key, double value)
{
    long long millionths = (long long)(value * 1e6 + 0.5);
    lmx_text_printf(out, ",\"%s\":%lld", key, millionths / 1000000);
    if (millionths % 1000000)
        lmx_text_printf(out, ".%06lld", millionths % 1000000);
}

static void write_json(lmx_text *out, const char *key, const char *json)
{
    if (json)
        lmx_text_printf(out, ",\"%s\":%s", key, json);
}

void lmx_write_types(lmx_text *out, const lmx_message_type *types, int count)
{
    lmx_text_add(out, ",\"types\":[");
    for (int i = 0; i < count; i++) {
        lmx_text_add(out, i ? ",{\"name\":" : "{\"name\":");
        lmx_text_add_json(out, types[i].name);
        lmx_write_string(out, "meaning", types[i].meaning);
        lmx_write_string(out, "theory", types[i].theory);
        write_json(out, "stamped", types[i].stamped ? "true" : NULL);
        write_json(out, "sets_up", types[i].sets_up ? "true" : NULL);
        lmx_text_add(out, "}");
    }
    lmx_text_add(out, "]");
}

void lmx_write_lock(lmx_text *out, const lmx_lock_info *lock)
{
    lmx_text_printf(out, "{\"id\":%lld", (long long)lock->id);
    lmx_write_string(out, "name", lock->name);
    lmx_write_string(out, "algorithm", lock->algorithm);
    lmx_write_string(out, "family", lock->family);
    lmx_write_string(out, "summary", lock->summary);
    lmx_write_string(out, "theory", lock->theory);
    lmx_write_string(out, "points_to", lock->points_to);
    if (lock->cost.most >= 0) {
        lmx_write_decimal(out, "least_cost", lock->cost.least);
        lmx_write_decimal(out, "most_cost", lock->cost.most);
    }
    write_json(out, "promises_order", lock->promises_order ? "true" : "false");
    lmx_text_printf(out, ",\"capacity\":%d", lock->capacity);
    lmx_write_ranks(out, "members", lock->members);
    if (lock->values)
        lmx_write_ranks(out, "values", (lmx_group){lock->members.count, lock->values});
    if (lock->traitors.count)
        lmx_write_ranks(out, "traitors", lock->traitors);
    if (lock->array)
        lmx_text_printf(out, ",\"array\":%d,\"index\":%d", lock->array, lock->index);
    if (lock->tolerance)
        lmx_text_printf(out, ",\"tolerance\":%d", lock->tolerance);
    write_json(out, "obeys_first", lock->obeys_first ? "true" : NULL);
    write_json(out, "recorded", lock->recorded ? "true" : NULL);
    write_json(out, "highest_wins", lock->highest_wins ? "true" : NULL);
    write_json(out, "entries_only", lock->entries_only ? "true" : NULL);
    lmx_text_printf(out, ",\"layout\":{\"shape\":\"%s\",\"first\":%d,\"links\":[",
                    lmx_shape_names[lock->shape], lock->first);
    for (int i = 0; lock->links && i < lock->members.count; i++) {
        lmx_text_add(out, i ? "," : "");
        write_list(out, lock->links[i]);
    }
    lmx_text_add(out, "]}");
    lmx_write_types(out, lock->types, lock->type_count);
    lmx_text_add(out, "}");
}

static void write_request(lmx_text *out, lmx_request request)
{
    if (request.units)
        lmx_text_printf(out, ",\"units\":%d", request.units);
    if (request.mode)
        lmx_write_string(out, "mode", lmx_mode_names[request.mode]);
    if (request.group)
        lmx_text_printf(out, ",\"group\":%d", request.group);
    if (request.range.last) /* as text, since JSON's numbers have too few digits */
        lmx_text_printf(out, ",\"keys\":\"%llu-%llu\"", (unsigned long long)request.range.first,
                        (unsigned long long)request.range.last);
    write_json(out, "urgent", request.urgent ? "true" : NULL);
    write_json(out, "trying", request.trying ? "true" : NULL);
}

static void write_wait(lmx_text *out, const lmx_wait_info *wait)
{
    lmx_write_string(out, "for", lmx_wait_names[wait->kind]);
    write_json(out, "alone", wait->alone ? "true" : NULL);
    lmx_write_string(out, "awaited", wait->awaited);
    if (wait->from.count)
        lmx_write_ranks(out, "from", wait->from);
    lmx_text_add(out, ",\"value\":[");
    for (int i = 0; i < wait->held_count; i++) {
        lmx_text_printf(out, "%s{\"lock\":%lld", i ? "," : "", (long long)wait->held[i].lock);
        write_request(out, wait->held[i].request);
        lmx_text_add(out, "}");
    }
    lmx_text_add(out, "]");
}

static void write_keys(lmx_text *out, const char *name, const uint64_t *keys, int count)
{
    if (!count)
        return;
    lmx_text_printf(out, ",\"%s\":", name);
    for (int i = 0; i < count; i++)
        lmx_text_printf(out, "%c%llu", i ? ',' : '[', (unsigned long long)keys[i]);
    lmx_text_add(out, "]");
}

void lmx_write_event(lmx_text *out, const lmx_event *event)
{
    lmx_text_printf(out, "{\"event\":\"%s\"", lmx_event_names[event->kind]);
    if (event->rank != LMX_NOBODY)
        lmx_text_printf(out, ",\"rank\":%d,\"clock\":%llu", event->rank,
                        (unsigned long long)event->clock);
    write_json(out, "vector", event->vector);
    lmx_write_decimal(out, "time", event->time);
    if (event->since > 0)
        lmx_write_decimal(out, "since", event->since);
    if (event->lock != LMX_NO_LOCK)
        lmx_text_printf(out, ",\"lock\":%lld", (long long)event->lock);
    if (event->peer != LMX_NOBODY)
        lmx_text_printf(out, ",\"peer\":%d", event->peer);
    lmx_write_string(out, "type", event->type);
    lmx_write_string(out, "site", event->site ? event->site->place : NULL);
    lmx_write_string(out, "caller", event->site ? event->site->caller : NULL);
    if (event->id)
        lmx_text_printf(out, ",\"id\":%llu", (unsigned long long)event->id);
    write_request(out, lmx_event_request(event));
    if (event->items)
        lmx_write_ranks(out, "items", *event->items);
    if (event->thread)
        lmx_text_printf(out, ",\"thread\":%d", event->thread);
    if (event->kind == LMX_EVENT_WAIT)
        write_wait(out, event->wait);
    if (event->sync) {
        write_keys(out, "takes", event->sync->keys, event->sync->takes);
        write_keys(out, "gives", event->sync->keys + event->sync->takes, event->sync->gives);
    }
    write_json(out, "partial", event->partial ? "true" : NULL);
    write_json(out, "relayed", event->relayed ? "true" : NULL);
    write_json(out, "value", event->value);
    write_json(out, "payload", event->payload);
    lmx_write_string(out, "text", event->text);
    write_json(out, "state", event->state);
    lmx_text_add(out, "}\n");
}
