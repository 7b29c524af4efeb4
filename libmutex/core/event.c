#include "core/event.h"

#include <stdio.h>

const char *const lmx_event_names[] = {
    [LMX_EVENT_INIT] = "init",           [LMX_EVENT_REQUEST] = "request",
    [LMX_EVENT_EXIT] = "exit",           [LMX_EVENT_RECEIVE] = "receive",
    [LMX_EVENT_TIMER] = "timer",         [LMX_EVENT_START] = "start",
    [LMX_EVENT_WORK] = "work",           [LMX_EVENT_RECOVER] = "recover",
    [LMX_EVENT_DROP] = "drop",           [LMX_EVENT_CRASH] = "crash",
    [LMX_EVENT_CLOCK] = "clock",         [LMX_EVENT_NOTE] = "note",
    [LMX_EVENT_WAIT] = "wait",           [LMX_EVENT_SAY] = "say",
    [LMX_EVENT_DUPLICATE] = "duplicate", [LMX_EVENT_PARTITION] = "partition",
    [LMX_EVENT_HEAL] = "heal",           [LMX_EVENT_SEND] = "send",
    [LMX_EVENT_ENTER] = "enter",         [LMX_EVENT_DECIDE] = "decide",
    [LMX_EVENT_CANCEL] = "cancel",       [LMX_EVENT_REFUSE] = "refuse",
    [LMX_EVENT_RESUME] = "resume",       [LMX_EVENT_CALL] = "call",
    [LMX_EVENT_RETURN] = "return",       [LMX_EVENT_DEATH] = "death",
    [LMX_EVENT_DECIDE + 1] = NULL,
};
const char *const lmx_mode_names[] = {"plain", "read", "write", NULL};
const char *const lmx_wait_names[] = {"lock", "signal", "ranks",    "mpi",  "thread", "poll",
                                      "doze", "loop",   "transfer", "rest", NULL};

const char *lmx_usual_name(lmx_arena *memory, int rank)
{
    char name[16];
    snprintf(name, sizeof name, "P%d", rank);
    return lmx_arena_string(memory, name);
}

void lmx_follow_phase(const lmx_event *event, int *requests, int *sections, bool *crashed)
{
    *requests += (event->kind == LMX_EVENT_REQUEST) - (lmx_ends_request(event) && *requests);
    *sections +=
        event->partial ? 0 : (event->kind == LMX_EVENT_ENTER) - (event->kind == LMX_EVENT_EXIT);
    *crashed = event->kind == LMX_EVENT_CRASH || (*crashed && event->kind != LMX_EVENT_RECOVER);
}

void lmx_follow_roles(const lmx_event *event, lmx_roles *roles)
{
    const lmx_roles *news = lmx_is_input(event) ? event->roles : NULL;
    if (news && news->reported & 1U << LMX_HOLDS_TOKEN) {
        roles->has_token_role = news->has_token_role;
        roles->holds_token = news->holds_token;
    }
    if (news && news->reported & 1U << LMX_POINTS_TO)
        roles->points_to = news->points_to;
    if (news && news->reported & 1U << LMX_WAITS_FOR)
        roles->waits_for = news->waits_for;
    if (news && news->reported & 1U << LMX_KEEPS)
        roles->keeps = news->keeps;
}

lmx_event *lmx_log_add(lmx_log *log, lmx_event_kind kind, int rank, uint64_t clock, double time)
{
    LMX_PUSH(log->events, (lmx_event){.kind = kind,
                                      .rank = rank,
                                      .peer = LMX_NOBODY,
                                      .lock = LMX_NO_LOCK,
                                      .clock = clock,
                                      .time = time});
    return &log->events.at[log->events.count - 1];
}

size_t lmx_log_step_end(const lmx_log *log, size_t start)
{
    size_t end = start + 1;
    while (end < log->events.count && !lmx_opens_step(&log->events.at[end]))
        end++;
    return end;
}

void lmx_log_clear(lmx_log *log)
{
    log->events.count = 0;
    lmx_arena_reset(&log->strings);
}

void lmx_log_free(lmx_log *log)
{
    free(log->events.at);
    lmx_arena_free(&log->strings);
    *log = (lmx_log){0};
}

lmx_number lmx_lock_number(int64_t id)
{
    lmx_number number;
    long long block = id / LMX_LOCKS_A_BLOCK, place = id % LMX_LOCKS_A_BLOCK + 1;
    if (block)
        snprintf(number.text, sizeof number.text, "#%lld.%lld", block, place);
    else
        snprintf(number.text, sizeof number.text, "#%lld", place);
    return number;
}
