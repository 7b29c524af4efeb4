/* Reads a lock's description back. */
#include "trace/read.h"

static const char *keep(lmx_run *run, const json *object, const char *key)
{
    return lmx_arena_string(&run->log.strings, json_string(object, key));
}

bool run_read_ranks(lmx_run *run, const json *list, lmx_group *group)
{
    if (!list || list->kind != JSON_LIST || list->count > run->size)
        return false;
    int *ranks = lmx_arena_allocate(&run->log.strings, (size_t)list->count, sizeof(int));
    *group = (lmx_group){0, ranks};
    JSON_EACH (item, list) {
        int64_t rank;
        if (!json_integer(item, 0, run->size - 1, &rank))
            return false;
        ranks[group->count++] = (int)rank;
    }
    return true;
}

/* Each rank's trace has only its own links. */
static bool add_links(lmx_run *run, lmx_lock_info *lock, const json *layout)
{
    int member = 0;
    JSON_EACH (list, json_typed(layout, "links", JSON_LIST)) {
        if (!lock->links || member == lock->members.count ||
            (list->count && !run_read_ranks(run, list, &lock->links[member])))
            return false;
        member++;
    }
    return true;
}

static bool read_types(lmx_run *run, lmx_lock_info *lock, const json *list)
{
    if (!list)
        return false;
    lmx_message_type *types =
        lmx_arena_allocate(&run->log.strings, (size_t)list->count, sizeof *types);
    lock->types = types;
    JSON_EACH (type, list) {
        if (!json_string(type, "name"))
            return false;
        types[lock->type_count++] = (lmx_message_type){
            keep(run, type, "name"), keep(run, type, "meaning"), keep(run, type, "theory"),
            .stamped = json_flag(type, "stamped"), .sets_up = json_flag(type, "sets_up")};
    }
    return true;
}

static bool read_values(lmx_run *run, lmx_lock_info *lock, const json *object)
{
    const json *values = json_typed(object, "values", JSON_LIST),
               *traitors = json_member(object, "traitors");
    int64_t tolerance = 0;
    json_integer(json_member(object, "tolerance"), 0, INT32_MAX, &tolerance);
    lock->tolerance = (int)tolerance;
    lock->obeys_first = json_flag(object, "obeys_first");
    if (values)
        lock->values = json_integers(values, &run->log.strings);
    return (!values || (values->count == run->size && lock->members.count == run->size)) &&
           (!traitors || run_read_ranks(run, traitors, &lock->traitors));
}

static double read_cost(const json *object, const char *key, double otherwise)
{
    const json *cost = json_typed(object, key, JSON_NUMBER);
    return cost && cost->number >= 0 && cost->number < 1e12 ? cost->number : otherwise;
}

static bool read_description(lmx_run *run, const json *object, lmx_lock_info *lock)
{
    const json *layout = json_member(object, "layout");
    const char *shape_name = json_string(layout, "shape");
    int shape = shape_name ? lmx_choice_index(shape_name, lmx_shape_names) : -1;
    int64_t capacity, first, array, index;
    lock->name = keep(run, object, "name");
    lock->algorithm = keep(run, object, "algorithm");
    lock->family = keep(run, object, "family");
    lock->summary = keep(run, object, "summary");
    lock->theory = keep(run, object, "theory");
    lock->points_to = keep(run, object, "points_to");
    lock->promises_order = json_flag(object, "promises_order");
    lock->recorded = json_flag(object, "recorded");
    lock->highest_wins = json_flag(object, "highest_wins");
    lock->entries_only = json_flag(object, "entries_only");
    lock->cost = (lmx_cost){read_cost(object, "least_cost", 0), read_cost(object, "most_cost", -1)};
    if (!lock->name || !lock->algorithm || !lock->family || shape < 0 ||
        !json_integer(json_member(object, "capacity"), 0, LMX_MOST_UNITS, &capacity) ||
        !json_integer(json_member(layout, "first"), 0, run->size - 1, &first) ||
        !run_read_ranks(run, json_member(object, "members"), &lock->members))
        return false;
    if (json_integer(json_member(object, "array"), 2, INT32_MAX, &array) &&
        json_integer(json_member(object, "index"), 0, array - 1, &index)) {
        lock->array = (int)array;
        lock->index = (int)index;
    }
    lock->capacity = (int)capacity;
    lock->first = (int)first;
    lock->shape = (lmx_shape)shape;
    if (lock->shape != LMX_NO_LINKS)
        lock->links =
            lmx_arena_allocate(&run->log.strings, (size_t)lock->members.count, sizeof(lmx_group));
    return read_values(run, lock, object) &&
           read_types(run, lock, json_typed(object, "types", JSON_LIST));
}

bool run_read_lock(lmx_run *run, const json *object, lmx_error *error)
{
    lmx_lock_info lock = {0};
    if (!json_integer(json_member(object, "id"), 0, JSON_LARGEST_EXACT, &lock.id))
        return lmx_fail(error, "a lock needs an \"id\"");
    if (!run_lock(run, lock.id)) {
        if (!read_description(run, object, &lock))
            return lmx_fail(error, "the description of lock %lld is damaged", (long long)lock.id);
        LMX_PUSH(run->locks, lock);
        size_t at = run->locks.count - 1;
        for (; at > 0 && run->locks.at[at - 1].id > lock.id; at--)
            run->locks.at[at] = run->locks.at[at - 1];
        run->locks.at[at] = lock;
    }
    return add_links(run, run_lock(run, lock.id), json_member(object, "layout")) ||
           lmx_fail(error, "the links of lock %lld do not fit its members", (long long)lock.id);
}
