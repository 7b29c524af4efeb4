#include "trace/read.h"

#include <limits.h>

/* Leaves *number alone if the field is absent. */
static bool read_number(const json *record, const char *key, int64_t least, int64_t most,
                        int64_t *number, lmx_error *error)
{
    const json *field = json_member(record, key);
    return !field || json_integer(field, least, most, number) ||
           lmx_fail(error, "\"%s\" must be a whole number from %lld to %lld", key, (long long)least,
                    (long long)most);
}

static const char *keep_source(lmx_run *run, const json *value)
{
    return value ? lmx_arena_copy(&run->log.strings, value->source, value->source_length) : NULL;
}

static bool read_message(const lmx_lock_info *lock, const json *record, lmx_event *event,
                         lmx_error *error)
{
    int type = run_type_index(lock, json_string(record, "type"));
    if (type < 0 || event->peer == LMX_NOBODY)
        return lmx_fail(error, "a message needs a \"peer\", and a \"type\" that its lock declares");
    event->type = lock->types[type].name;
    return true;
}

bool run_read_event(lmx_run *run, const json *record, lmx_error *error)
{
    const char *name = json_string(record, "event");
    if (!name)
        return lmx_fail(error, "this is no event record");
    int kind = lmx_choice_index(name, lmx_event_names);
    if (kind < 0)
        return true;
    if (run->log.events.count >= RUN_MOST_EVENTS)
        return lmx_fail(error, "there are more than %d events, which is the limit",
                        RUN_MOST_EVENTS);

    int64_t rank = LMX_NOBODY, peer = LMX_NOBODY, lock = LMX_NO_LOCK, clock = 0, id = 0, units = 0;
    if (!read_number(record, "rank", 0, run->size - 1, &rank, error) ||
        !read_number(record, "peer", 0, run->size - 1, &peer, error) ||
        !read_number(record, "lock", 0, JSON_LARGEST_EXACT, &lock, error) ||
        !read_number(record, "clock", 0, JSON_LARGEST_EXACT, &clock, error) ||
        !read_number(record, "id", 0, JSON_LARGEST_EXACT, &id, error) ||
        !read_number(record, "units", 0, INT_MAX, &units, error))
        return false;
    const json *time = json_typed(record, "time", JSON_NUMBER);

    lmx_event event = {
        .kind = (lmx_event_kind)kind,
        .rank = (int)rank,
        .peer = (int)peer,
        .units = (int)units,
        .partial = json_flag(record, "partial"),
        .relayed = json_flag(record, "relayed"),
        .lock = lock,
        .clock = (uint64_t)clock,
        .time = time && time->number > 0 && time->number < 1e12 ? time->number : 0,
        .text = lmx_arena_string(&run->log.strings, json_string(record, "text")),
        .state = keep_source(run, json_typed(record, "state", JSON_OBJECT)),
        .payload = keep_source(run, json_typed(record, "payload", JSON_OBJECT)),
        .value = keep_source(run, json_member(record, "value")),
    };
    if (rank == LMX_NOBODY && !lmx_is_global(event.kind))
        return lmx_fail(error, "this \"%s\" has no \"rank\"", name);
    const lmx_lock_info *info = run_lock(run, lock);
    if (!info && (lock != LMX_NO_LOCK || (!lmx_is_global(event.kind) && kind != LMX_EVENT_NOTE)))
        return lmx_fail(error, "this \"%s\" names no lock that was declared", name);
    if (rank == LMX_NOBODY)
        event.lock = LMX_NO_LOCK;
    if ((kind == LMX_EVENT_WORK && peer == LMX_NOBODY) ||
        (kind == LMX_EVENT_DECIDE && !event.value))
        return lmx_fail(error, "this \"%s\" has no \"%s\"", name,
                        kind == LMX_EVENT_WORK ? "peer" : "value");
    if (kind == LMX_EVENT_SEND || lmx_is_arrival(&event)) {
        event.id = (uint64_t)id;
        if (!read_message(info, record, &event, error))
            return false;
    }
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
