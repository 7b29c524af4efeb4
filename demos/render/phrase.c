#include "render/phrase.h"

enum { MOST_RECEIVERS_NAMED = 12, LONG_LIST = 13 };

static const lmx_family_facts *facts_of(const lmx_lock_info *lock)
{
    return &lmx_families[lmx_family_named(lock ? lock->family : "")];
}

static bool is_role(const char *key)
{
    return strcmp(key, "holds_token") == 0 || strcmp(key, "points_to") == 0 ||
           strcmp(key, "waits_for") == 0 || strcmp(key, "keeps") == 0;
}

static bool belongs_to_token(const char *key)
{
    return strncmp(key, "token.", strlen("token.")) == 0;
}

static void phrase_value(lmx_text *out, const json *value);

/* In a long list, a run of equal items is written "0×12". */
static void phrase_list(lmx_text *out, const json *list)
{
    for (const json *item = list->first, *past; item; item = past) {
        int repeats = 1;
        for (past = item->next;
             list->count > LONG_LIST && past && past->source_length == item->source_length &&
             memcmp(past->source, item->source, item->source_length) == 0;
             past = past->next)
            repeats++;
        lmx_text_add(out, item == list->first ? "" : " ");
        phrase_value(out, item);
        if (repeats > 1)
            lmx_text_printf(out, "×%d", repeats);
    }
}

static void phrase_value(lmx_text *out, const json *value)
{
    if (value->kind == JSON_STRING)
        lmx_text_add(out, value->string);
    else if (value->kind == JSON_FLAG)
        lmx_text_add(out, value->number != 0 ? "yes" : "no");
    else if (value->kind != JSON_LIST)
        lmx_text_add_bytes(out, value->source, value->source_length);
    else if (!value->count)
        lmx_text_add(out, "none");
    else
        phrase_list(out, value);
}

static bool is_unset(const json *value)
{
    return (value->kind == JSON_LIST && !value->count) ||
           (value->kind == JSON_FLAG && value->number == 0) ||
           (value->kind == JSON_STRING && strcmp(value->string, "nobody") == 0);
}

void phrase_variables(lmx_text *out, const char *object, bool only_set)
{
    lmx_arena memory = {0};
    const json *variables = json_parse(object, &memory);
    JSON_EACH (variable, variables) {
        if (is_role(variable->key) || variable->kind == JSON_NULL ||
            (only_set && is_unset(variable)))
            continue;
        lmx_text_separate(out, " · ");
        if (belongs_to_token(variable->key))
            lmx_text_printf(out, "token's %s: ", variable->key + strlen("token."));
        else
            lmx_text_printf(out, "%s: ", variable->key);
        phrase_value(out, variable);
    }
    lmx_arena_free(&memory);
}

void phrase_message(lmx_text *out, const lmx_run *run, size_t index)
{
    const lmx_event *event = &run->log.events.at[index];
    int send = run->graph.send_of[index], shown = 0;
    lmx_arena memory = {0};
    const json *fields =
        json_parse((send == NO_EVENT ? event : &run->log.events.at[send])->payload, &memory);
    lmx_text_add(out, event->type);
    JSON_EACH (field, fields) {
        if (!belongs_to_token(field->key)) {
            lmx_text_add(out, shown++ ? ", " : "(");
            phrase_value(out, field);
        }
    }
    lmx_text_add(out, shown ? ")" : "");
    lmx_arena_free(&memory);
}

/* Whether its units are worth telling. */
static bool is_counted(const lmx_lock_info *lock, const lmx_event *event)
{
    lmx_family family = lmx_family_named(lock->family);
    return lock->capacity > 1 && !lmx_families[family].has_groups &&
           (!lock->recorded || event->units > 1 || event->partial);
}

static void phrase_range(lmx_text *out, const lmx_lock_info *lock, lmx_range range)
{
    if (!facts_of(lock)->has_ranges)
        return;
    lmx_text_printf(out, " key%s %llu", range.first < range.last ? "s" : "",
                    (unsigned long long)range.first);
    if (range.first < range.last)
        lmx_text_printf(out, " to %llu", (unsigned long long)range.last);
}

static void phrase_request(lmx_text *out, const lmx_lock_info *lock, const lmx_event *event)
{
    const lmx_family_facts *family = facts_of(lock);
    if (event->mode)
        lmx_text_printf(out, " wants to %s", lmx_mode_names[event->mode]);
    else if (is_counted(lock, event))
        lmx_text_printf(out, " wants %d %s%s", event->units, family->has_items ? "item" : "unit",
                        lmx_plural((size_t)event->units));
    else
        lmx_text_add(out, " wants in");
    if (family->has_groups)
        lmx_text_printf(out, " with group %d", event->group);
    phrase_range(out, lock, event->range);
    lmx_text_add(out, event->partial ? ", for another thread" : "");
    lmx_text_add(out, event->urgent ? ", ahead of those that wait" : "");
    lmx_text_add(out, event->trying ? ", but will not wait" : "");
}

static void phrase_numbers(lmx_text *out, const lmx_group *numbers)
{
    for (int i = 0; i < numbers->count && i < LONG_LIST; i++)
        lmx_text_printf(out, " %d", numbers->ranks[i]);
    if (numbers->count > LONG_LIST)
        lmx_text_printf(out, " and %d more", numbers->count - LONG_LIST);
}

/* An entry or an exit. */
static void phrase_passage(lmx_text *out, const lmx_lock_info *lock, const lmx_event *event)
{
    const lmx_family_facts *family = facts_of(lock);
    bool enters = event->kind == LMX_EVENT_ENTER;
    const lmx_group *numbers = enters ? event->numbers : event->items;
    const char *verb = enters ? family->enters : family->exits,
               *with = enters ? "ENTERS with" : "gives back";
    if (family->has_items && numbers) {
        lmx_text_printf(out, " %s item%s", with, lmx_plural((size_t)numbers->count));
        phrase_numbers(out, numbers);
        return;
    }
    if (is_counted(lock, event))
        lmx_text_printf(out, " %s %d unit%s", with, event->units, lmx_plural((size_t)event->units));
    else
        lmx_text_printf(out, " %s",
                        !enters && event->partial ? "LEAVES with one thread"
                        : verb                    ? verb
                        : enters                  ? "ENTERS"
                                                  : "LEAVES");
    if (enters && event->mode)
        lmx_text_printf(out, " to %s", lmx_mode_names[event->mode]);
    phrase_range(out, lock, event->range);
    if (enters && family->has_groups)
        lmx_text_printf(out, " with group %d", event->group);
    if (numbers) {
        lmx_text_add(out, ", and is given");
        phrase_numbers(out, numbers);
    }
}

void phrase_event(lmx_text *out, const lmx_run *run, size_t index)
{
    const lmx_event *event = &run->log.events.at[index];
    const lmx_lock_info *lock = run_lock(run, event->lock);
    const char *name = event->rank == LMX_NOBODY ? "" : run->names[event->rank];
    const lmx_family_facts *family = facts_of(lock);
    if (lock && run->locks.count > 1 && (lock->name[0] || !lock->recorded)) {
        lmx_text_add(out, "[");
        run_name_lock(out, run, lock);
        lmx_text_add(out, "] ");
    }
    if (event->kind != LMX_EVENT_DROP && event->kind != LMX_EVENT_DUPLICATE)
        lmx_text_add(out, name);
    switch (event->kind) {
    case LMX_EVENT_INIT: lmx_text_add(out, family->starts ? " is set up" : " starts"); break;
    case LMX_EVENT_REQUEST: phrase_request(out, lock, event); break;
    case LMX_EVENT_CANCEL: lmx_text_add(out, " CANCELS its request"); break;
    case LMX_EVENT_REFUSE: lmx_text_add(out, " is REFUSED"); break;
    case LMX_EVENT_RESUME: lmx_text_add(out, " goes on"); break;
    case LMX_EVENT_ENTER:
    case LMX_EVENT_EXIT: phrase_passage(out, lock, event); break;
    case LMX_EVENT_START:
        lmx_text_printf(out, " %s", family->starts ? family->starts : "begins");
        break;
    case LMX_EVENT_WORK:
        lmx_text_printf(out, " %s %s", family->sends ? family->sends : "writes to",
                        run->names[event->peer]);
        break;
    case LMX_EVENT_RECOVER: lmx_text_add(out, " RECOVERS"); break;
    case LMX_EVENT_DECIDE:
        lmx_text_add(out, family->has_time ? "'s clock is SET, " : " DECIDES ");
        phrase_decision(out, run, event);
        break;
    case LMX_EVENT_TIMER: lmx_text_add(out, "'s timer runs out"); break;
    case LMX_EVENT_CRASH:
        lmx_text_add(out, event->partial ? " CRASHES partway, with messages unsent" : " CRASHES");
        break;
    case LMX_EVENT_DEATH:
        lmx_text_printf(out, " hears that %s has DIED", run->names[event->peer]);
        break;
    case LMX_EVENT_CLOCK:
        lmx_text_printf(out, "'s clock moves on to %llu", (unsigned long long)event->clock);
        break;
    case LMX_EVENT_WAIT:
        lmx_text_add(out,
                     event->wait->kind == LMX_LOOPING ? " is still running" : " is still waiting");
        lmx_text_add(out, event->wait->kind == LMX_FOR_SIGNAL  ? " for a signal"
                          : event->wait->kind == LMX_FOR_RANKS ? " for the other ranks"
                                                               : "");
        break;
    case LMX_EVENT_CALL:
    case LMX_EVENT_RETURN:
        lmx_text_printf(out, "%s%s",
                        !event->type                    ? " sends"
                        : event->kind == LMX_EVENT_CALL ? " calls "
                                                        : " returns from ",
                        event->type ? event->type : "");
        if (event->peer != LMX_NOBODY)
            lmx_text_printf(out, " with %s", run->names[event->peer]);
        break;
    case LMX_EVENT_PARTITION: lmx_text_add(out, "the network SPLITS"); break;
    case LMX_EVENT_HEAL: lmx_text_add(out, "the network HEALS"); break;
    case LMX_EVENT_NOTE:
    case LMX_EVENT_SAY: break;
    case LMX_EVENT_SEND:
    case LMX_EVENT_RECEIVE:
        lmx_text_add(out, event->kind == LMX_EVENT_SEND ? " sends " : " gets ");
        phrase_message(out, run, index);
        lmx_text_printf(out, event->kind == LMX_EVENT_SEND ? " to %s" : " from %s",
                        run->names[event->peer]);
        lmx_text_add(out, event->relayed ? ", after idle laps that are left out" : "");
        break;
    case LMX_EVENT_DUPLICATE:
    case LMX_EVENT_DROP:
        phrase_message(out, run, index);
        lmx_text_printf(out, " from %s to %s is %s", run->names[event->peer], name,
                        event->kind == LMX_EVENT_DROP ? "LOST" : "DUPLICATED");
        break;
    }
}

static bool same_message(const lmx_event *a, const lmx_event *b)
{
    return b->kind == LMX_EVENT_SEND && strcmp(a->type, b->type) == 0 &&
           strcmp(a->payload ? a->payload : "", b->payload ? b->payload : "") == 0;
}

void phrase_sends(lmx_text *out, const lmx_run *run, size_t index)
{
    const lmx_event *events = run->log.events.at;
    size_t end = lmx_log_step_end(&run->log, index), start = out->count;
    for (size_t first = index + 1, past; first < end; first = past) {
        past = first + 1;
        if (events[first].kind != LMX_EVENT_SEND || events[first].hidden)
            continue;
        while (past < end && same_message(&events[first], &events[past]))
            past++;
        lmx_text_add(out, out->count > start ? "; " : "");
        phrase_message(out, run, first);
        for (size_t i = first; i < past && i < first + MOST_RECEIVERS_NAMED; i++)
            lmx_text_printf(out, "%s%s", i == first ? " to " : ", ", run->names[events[i].peer]);
        if (past > first + MOST_RECEIVERS_NAMED)
            lmx_text_printf(out, " and %zu more", past - first - MOST_RECEIVERS_NAMED);
    }
}

void phrase_step(lmx_text *out, const lmx_run *run, size_t index)
{
    const lmx_event *events = run->log.events.at;
    lmx_text sends = {0};
    phrase_event(out, run, index);
    if (events[index].text)
        lmx_text_printf(out, ": %s", events[index].text);
    phrase_sends(&sends, run, index);
    if (sends.count)
        lmx_text_printf(out, " → %s", sends.at);
    lmx_text_free(&sends);
    for (size_t i = index + 1, end = lmx_log_step_end(&run->log, index); i < end; i++) {
        if (events[i].kind != LMX_EVENT_SEND) {
            lmx_text_add(out, "; ");
            phrase_event(out, run, i);
        }
    }
}

void phrase_decision(lmx_text *out, const lmx_run *run, const lmx_event *event)
{
    lmx_arena memory = {0};
    const json *value = json_parse(event->value, &memory);
    const lmx_lock_info *lock = run_lock(run, event->lock);
    int64_t number;
    if (lmx_family_named(lock->family) == LMX_ELECTION &&
        json_integer(value, 0, run->size - 1, &number))
        lmx_text_printf(out, "leader %s", run->names[number]);
    else if (facts_of(lock)->has_time && json_integer(value, INT32_MIN, INT32_MAX, &number))
        lmx_text_printf(out, "moved by %+lld",
                        (long long)(number - (lock->values ? lock->values[event->rank] : 0)));
    else if (value)
        phrase_value(out, value);
    lmx_arena_free(&memory);
}
