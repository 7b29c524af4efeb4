#include "trace/read.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* Leaves *number alone if the field is absent. */
static bool read_number(const json *object, const char *key, int64_t least, int64_t most,
                        int64_t *number, lmx_error *error)
{
    const json *field = json_member(object, key);
    return !field || json_integer(field, least, most, number) ||
           lmx_fail(error, "\"%s\" must be a whole number from %lld to %lld", key, (long long)least,
                    (long long)most);
}

static bool read_range(const json *object, lmx_range *range)
{
    const char *keys = json_string(object, "keys");
    char more;
    return !json_member(object, "keys") || (keys &&
                                            sscanf(keys, "%20" SCNu64 "-%20" SCNu64 "%c",
                                                   &range->first, &range->last, &more) == 2 &&
                                            range->first <= range->last);
}

static const char *keep_source(lmx_run *run, const json *value)
{
    return value ? lmx_arena_copy(&run->log.strings, value->source, value->source_length) : NULL;
}

static bool read_message(const lmx_lock_info *lock, const json *object, lmx_event *event,
                         lmx_error *error)
{
    int type = run_type_index(lock, json_string(object, "type"));
    if (type < 0 || event->peer == LMX_NOBODY)
        return lmx_fail(error, "a message needs a \"peer\", and a \"type\" that its lock declares");
    event->type = lock->types[type].name;
    return true;
}

/* ---- What verdicts read, as structures ---- */

static const lmx_roles *read_roles(lmx_run *run, const lmx_lock_info *lock, const json *state)
{
    const json *token = json_member(state, "holds_token"),
               *target = json_member(state, "points_to"),
               *awaited = json_member(state, "waits_for"), *kept = json_member(state, "keeps");
    if (!token && !target && !awaited && !kept)
        return NULL;
    lmx_roles *roles = lmx_arena_allocate(&run->log.strings, 1, sizeof *roles);
    roles->reported = (token ? 1U << LMX_HOLDS_TOKEN : 0) | (target ? 1U << LMX_POINTS_TO : 0) |
                      (awaited ? 1U << LMX_WAITS_FOR : 0) | (kept ? 1U << LMX_KEEPS : 0);
    JSON_EACH (item, kept) {
        int type = item->kind == JSON_STRING ? run_type_index(lock, item->string) : -1;
        roles->keeps |= type >= 0 && type < LMX_MOST_KEPT ? 1U << type : 0;
    }
    roles->has_token_role = token && token->kind == JSON_FLAG;
    roles->holds_token = json_flag(state, "holds_token");
    int64_t rank;
    roles->points_to = json_integer(target, 0, run->size - 1, &rank) ? (int)rank : LMX_NOBODY;
    int *ranks =
        lmx_arena_allocate(&run->log.strings, awaited ? (size_t)awaited->count : 0, sizeof(int));
    JSON_EACH (item, awaited)
        if (json_integer(item, 0, run->size - 1, &rank))
            ranks[roles->waits_for.count++] = (int)rank;
    roles->waits_for.ranks = ranks;
    return roles;
}

static const lmx_group *read_numbers(lmx_run *run, const json *value)
{
    if (!value)
        return NULL;
    lmx_group *numbers = lmx_arena_allocate(&run->log.strings, 1, sizeof *numbers);
    const json *list = value->kind == JSON_LIST
                           ? value
                           : &(json){.count = 1,
                                     .first = &(json){value->kind, .number = value->number,
                                                      .source = value->source,
                                                      .source_length = value->source_length}};
    *numbers = (lmx_group){list->count, json_integers(list, &run->log.strings)};
    return numbers;
}

/* A value that makes no sense for the family is no decision. */
static const lmx_group *read_decision(lmx_run *run, const lmx_lock_info *lock, const json *value)
{
    lmx_family family = lmx_family_named(lock->family);
    const char *const *words = lmx_families[family].results;
    const lmx_group *numbers = read_numbers(run, value);
    bool is_vector = value->kind == JSON_LIST;
    if (is_vector && value->count != run->size)
        return NULL;
    if (words)
        *(int *)numbers->ranks = value->string ? lmx_choice_index(value->string, words) : -1;
    return lmx_family_allows(family, run->size, numbers->ranks[0], is_vector) ? numbers : NULL;
}

static const lmx_wait_info *read_wait(lmx_run *run, const json *object)
{
    const json *list = json_typed(object, "value", JSON_LIST);
    const char *name = json_string(object, "for");
    int kind = name ? lmx_choice_index(name, lmx_wait_names) : LMX_FOR_LOCK;
    lmx_wait_info *wait = lmx_arena_allocate(&run->log.strings, 1, sizeof *wait);
    lmx_holding *held =
        lmx_arena_allocate(&run->log.strings, list ? (size_t)list->count : 0, sizeof *held);
    /* A kind from a newer libmutex is taken as one that anybody may end. */
    *wait = (lmx_wait_info){kind < 0 ? LMX_FOR_SIGNAL : (lmx_wait_kind)kind,
                            kind >= 0 && json_flag(object, "alone"), 0, held,
                            lmx_arena_string(&run->log.strings, json_string(object, "awaited"))};
    if (!run_read_ranks(run, json_member(object, "from"), &wait->from))
        wait->from = (lmx_group){0};
    JSON_EACH (item, list) {
        int64_t id, units, group = 0;
        lmx_range range = {0};
        int mode = json_string(item, "mode")
                       ? lmx_choice_index(json_string(item, "mode"), lmx_mode_names)
                       : LMX_PLAIN;
        json_integer(json_member(item, "group"), 0, INT_MAX, &group);
        if (json_integer(json_member(item, "lock"), 0, JSON_LARGEST_EXACT, &id) &&
            json_integer(json_member(item, "units"), 1, LMX_MOST_UNITS, &units) &&
            run_lock(run, id) && mode >= 0 && read_range(item, &range))
            held[wait->held_count++] =
                (lmx_holding){id, {(int)units, (lmx_mode)mode, (int)group, .range = range}};
    }
    return wait;
}

static bool read_keys(const json *list, uint64_t *keys)
{
    JSON_EACH (item, list)
        if (!json_integer(item, 1, JSON_LARGEST_EXACT, (int64_t *)keys++))
            return false;
    return true;
}

static bool read_sync(lmx_run *run, const json *object, lmx_event *event, lmx_error *error)
{
    const json *takes = json_typed(object, "takes", JSON_LIST),
               *gives = json_typed(object, "gives", JSON_LIST);
    if ((!takes && !gives) || event->rank == LMX_NOBODY)
        return true;
    lmx_sync counts = {takes ? takes->count : 0, gives ? gives->count : 0};
    lmx_sync *sync =
        lmx_arena_allocate(&run->log.strings, 1,
                           sizeof *sync + (size_t)(counts.takes + counts.gives) * sizeof(uint64_t));
    *sync = counts;
    event->sync = sync;
    return (read_keys(takes, sync->keys) && read_keys(gives, sync->keys + sync->takes)) ||
           lmx_fail(error, "\"takes\" and \"gives\" list whole numbers from 1");
}

static void read_details(lmx_run *run, const lmx_lock_info *lock, const json *object,
                         lmx_event *event)
{
    const json *value = json_member(object, "value");
    if (event->kind == LMX_EVENT_EXIT)
        event->items = read_numbers(run, json_typed(object, "items", JSON_LIST));
    if (lmx_is_input(event))
        event->roles = read_roles(run, lock, json_typed(object, "state", JSON_OBJECT));
    else if (event->kind == LMX_EVENT_ENTER)
        event->numbers = read_numbers(run, value);
    else if (event->kind == LMX_EVENT_DECIDE)
        event->numbers = read_decision(run, lock, value);
    else if (event->kind == LMX_EVENT_WAIT)
        event->wait = read_wait(run, object);
    else if (event->kind == LMX_EVENT_CALL || event->kind == LMX_EVENT_RETURN)
        event->type = lmx_arena_string(&run->log.strings, json_string(object, "type"));
}

/* ---- Events ---- */

bool run_read_event(lmx_run *run, const json *object, lmx_error *error)
{
    const char *name = json_string(object, "event");
    if (!name)
        return lmx_fail(error, "this is no event");
    int kind = lmx_choice_index(name, lmx_event_names);
    if (kind < 0)
        return true;
    if (run->log.events.count >= RUN_MOST_EVENTS)
        return lmx_fail(error, "there are more than %d events, which is the limit",
                        RUN_MOST_EVENTS);

    int64_t rank = LMX_NOBODY, peer = LMX_NOBODY, lock = LMX_NO_LOCK, clock = 0, id = 0, units = 0,
            group = 0, thread = 0;
    const char *mode_name = json_string(object, "mode");
    int mode = mode_name ? lmx_choose("mode", mode_name, lmx_mode_names, error) : LMX_PLAIN;
    if (mode < 0 || !read_number(object, "group", 0, INT_MAX, &group, error) ||
        !read_number(object, "thread", 0, INT_MAX, &thread, error) ||
        !read_number(object, "rank", 0, run->size - 1, &rank, error) ||
        !read_number(object, "peer", 0, run->size - 1, &peer, error) ||
        !read_number(object, "lock", 0, JSON_LARGEST_EXACT, &lock, error) ||
        !read_number(object, "clock", 0, INT64_MAX, &clock, error) ||
        !read_number(object, "id", 0, JSON_LARGEST_EXACT, &id, error) ||
        !read_number(object, "units", 0, INT_MAX, &units, error))
        return false;

    lmx_event event = {
        .kind = (lmx_event_kind)kind,
        .rank = (int)rank,
        .peer = (int)peer,
        .thread = (int)thread,
        .units = (int)units,
        .group = (int)group,
        .mode = (uint8_t)mode,
        .trying = json_flag(object, "trying"),
        .urgent = json_flag(object, "urgent"),
        .partial = json_flag(object, "partial"),
        .relayed = json_flag(object, "relayed"),
        .lock = lock,
        .clock = (uint64_t)clock,
        .time = json_seconds(object, "time"),
        .since = json_seconds(object, "since"),
        .text = lmx_arena_string(&run->log.strings, json_string(object, "text")),
        .state = keep_source(run, json_typed(object, "state", JSON_OBJECT)),
        .payload = keep_source(run, json_typed(object, "payload", JSON_OBJECT)),
        .value = kind == LMX_EVENT_WAIT ? NULL : keep_source(run, json_member(object, "value")),
    };
    if (!read_range(object, &event.range))
        return lmx_fail(error, "\"keys\" must be a range, such as \"100-199\"");
    if (json_string(object, "site"))
        event.site = run_keep_site(
            run, (lmx_site){json_string(object, "site"), json_string(object, "caller")});
    if (rank == LMX_NOBODY && !lmx_is_global(event.kind))
        return lmx_fail(error, "this \"%s\" has no \"rank\"", name);
    const lmx_lock_info *info = run_lock(run, lock);
    if (!info && (lock != LMX_NO_LOCK || (!lmx_is_global(event.kind) && kind != LMX_EVENT_NOTE)))
        return lmx_fail(error, "this \"%s\" names no lock that was declared", name);
    if (rank == LMX_NOBODY)
        event.lock = LMX_NO_LOCK;
    if (((kind == LMX_EVENT_WORK || kind == LMX_EVENT_DEATH) && peer == LMX_NOBODY) ||
        (kind == LMX_EVENT_DECIDE && !event.value))
        return lmx_fail(error, "this \"%s\" has no \"%s\"", name,
                        kind == LMX_EVENT_DECIDE ? "value" : "peer");
    if (kind == LMX_EVENT_SEND || lmx_is_arrival(&event)) {
        event.id = (uint64_t)id;
        if (!read_message(info, object, &event, error))
            return false;
    }
    read_details(run, info, object, &event);
    if (!read_sync(run, object, &event, error))
        return false;
    LMX_PUSH(run->log.events, event);
    return true;
}

bool run_read_event_line(lmx_run *run, const char *line, lmx_error *error)
{
    lmx_arena memory = {0};
    bool valid = run_read_event(run, json_parse(line, &memory), error);
    lmx_arena_free(&memory);
    return valid;
}
