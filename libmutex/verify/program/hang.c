/* Whether a recorded program hangs. This is the only place that decides it.
 *
 * The evidence is the run's events with their times, and for each thread a last `wait` event that
 * says what it was doing. If every thread is blocked and no message is on its way, the program is
 * certainly stuck. A thread that polls or loops may only be passing the time. It counts as stuck
 * only if the program has been silent for unusually long, and some rank wants something. If a
 * silence is no hang, but nothing explains it either, the verdict is left open. A printed line does
 * not end a silence, since a thread may print while it waits. */
#include "verify/verdict/properties.h"

/* In seconds. A silence is unusual if it is twice any before, and lasts for the short time or for
 * half of the run. After the long time, nobody need be seen to want anything. After the endless
 * one, not even a section explains it. */
#define SHORT_SILENCE 1.0
#define LONG_SILENCE 10.0
#define ENDLESS_SILENCE 600.0
/* In `lmx explore`, a loop that prints may take next to no time, so its lines are counted too. */
enum { MANY_LINES = 500, ENDLESS_LINES = 20000 };
enum { MOST_TOLD = 12 };

typedef struct {
    int requests, sections;
    int unread; /* messages that were sent to it */
    bool crashed;
    bool has_asked; /* since its last section, it has rested and then sent something unprovoked */
    double left;
    const lmx_event *step;
    const char *leader; /* that it has announced last, or NULL */
} rank_end;

typedef struct {
    const lmx_run *run;
    rank_end *ranks;
    LMX_ARRAY(int) waits;
    bool has_requests, has_exits;
    int waiting;    /* ranks with a request */
    bool is_wanted; /* by one of those; or else, without requests, by a rank that seems to have
                       asked */
    bool any_unread;
    size_t messages;
    size_t lines, most_lines; /* in the last silence, and in any before it */
    double last_active, longest_silence, silence;
} program_end;

static void follow(program_end *end, const lmx_event *event)
{
    rank_end *own = &end->ranks[event->rank];
    lmx_follow_phase(event, &own->requests, &own->sections, &own->crashed);
    end->has_requests |= event->kind == LMX_EVENT_REQUEST;
    own->unread -= event->kind == LMX_EVENT_RECEIVE;
    if (event->kind == LMX_EVENT_SEND)
        end->ranks[event->peer].unread++;
    own->leader = event->kind == LMX_EVENT_DECIDE ? event->value : own->leader;
    own->step = lmx_opens_step(event) ? event : own->step;
    if (event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_EXIT) {
        own->has_asked = false;
        own->left = event->time;
    }
    if (event->kind == LMX_EVENT_SEND && own->step && own->step->kind != LMX_EVENT_EXIT &&
        own->step->since > own->left)
        own->has_asked = true;
    end->lines += event->kind == LMX_EVENT_NOTE;
    if (event->kind == LMX_EVENT_NOTE || event->kind == LMX_EVENT_WAIT ||
        event->time < end->last_active)
        return;
    if (end->messages && event->time - end->last_active > end->longest_silence)
        end->longest_silence = event->time - end->last_active;
    end->last_active = event->time;
    end->most_lines = end->lines > end->most_lines ? end->lines : end->most_lines;
    end->lines = 0;
}

static bool is_unusual(const program_end *end)
{
    return end->silence > 0 && end->silence >= 2 * end->longest_silence &&
           (end->silence >= SHORT_SILENCE || end->silence >= end->run->seconds / 2);
}

static bool only_prints(const program_end *end)
{
    return end->run->is_explored && end->lines >= MANY_LINES && end->lines >= 2 * end->most_lines;
}

static bool is_inside(const rank_end *own)
{
    return own->sections > 0 && !own->requests;
}

static bool is_in_mpi(const lmx_event *wait)
{
    return wait->wait->kind == LMX_IN_MPI || wait->wait->kind == LMX_POLLING;
}

static bool is_stuck(const program_end *end, const lmx_event *wait)
{
    const rank_end *own = &end->ranks[wait->rank];
    lmx_wait_kind kind = wait->wait->kind;
    if (kind <= LMX_FOR_THREAD)
        return true;
    if (kind >= LMX_UNDER_WAY || !is_unusual(end) || is_inside(own))
        return false;
    /* A loop that prints is never certain to be endless. So something must be left undone too. */
    if (end->run->is_explored && (end->lines < ENDLESS_LINES || end->silence < LONG_SILENCE ||
                                  (!end->waiting && !end->any_unread)))
        return false;
    if (kind == LMX_POLLING)
        return end->is_wanted || (!end->has_requests && end->silence >= LONG_SILENCE);
    if (end->silence < (end->messages ? SHORT_SILENCE : LONG_SILENCE))
        return false;
    return end->has_requests ? own->requests > 0
                             : own->has_asked && (end->has_exits || kind == LMX_DOZING);
}

/* Whether the silence has a harmless reason. A rank may be at work inside, so that the others are
 * right to wait, but not for ever. Or nobody may want to enter, so that all may rest. Without
 * requests that is only a guess, which a long wait for a message outweighs. */
static bool is_explained(const program_end *end)
{
    bool any_at_work = !end->waits.count, any_inside = false, any_in_mpi = false;
    for (size_t i = 0; i < end->waits.count; i++) {
        const lmx_event *wait = &end->run->log.events.at[end->waits.at[i]];
        bool at_work = wait->wait->kind > LMX_POLLING && wait->wait->kind != LMX_UNDER_WAY;
        any_inside |= at_work && is_inside(&end->ranks[wait->rank]);
        any_at_work |= at_work;
        any_in_mpi |= is_in_mpi(wait);
    }
    for (int rank = 0; !end->waits.count && rank < end->run->size; rank++)
        any_inside |= is_inside(&end->ranks[rank]);
    if (any_inside)
        return end->silence < ENDLESS_SILENCE && !only_prints(end);
    bool is_long = only_prints(end) || end->silence >= LONG_SILENCE ||
                   (end->silence >= SHORT_SILENCE && end->silence > end->run->seconds / 2);
    return any_at_work && !end->is_wanted && (end->has_requests || !any_in_mpi || !is_long);
}

/* After an election the ranks may listen for the next one. That is no hang, if all live ranks name
 * one leader, and none waits for a certain rank or has left a message unread. */
static bool only_listens(const program_end *end)
{
    const lmx_run *run = end->run;
    const char *leader = NULL;
    int listeners = 0, live = 0, last = LMX_NOBODY;
    for (const rank_end *own = end->ranks; own < end->ranks + run->size; own++) {
        if (own->crashed)
            continue;
        if (!own->leader || own->unread || (leader && strcmp(leader, own->leader) != 0))
            return false;
        leader = own->leader;
        live++;
    }
    for (size_t i = 0; i < end->waits.count; i++) {
        const lmx_event *wait = &run->log.events.at[end->waits.at[i]];
        if (end->ranks[wait->rank].crashed || !is_in_mpi(wait))
            continue;
        if (wait->wait->from.count)
            return false;
        listeners += wait->rank != last;
        last = wait->rank;
    }
    return live && listeners == live && !run_has_sections(run, false);
}

/* ---- Telling ---- */

static void tell_waits(const program_end *end, lmx_text *text)
{
    for (size_t i = 0; i < end->waits.count && i < 2 * MOST_TOLD; i++) {
        const lmx_event *wait = &end->run->log.events.at[end->waits.at[i]];
        const rank_end *own = &end->ranks[wait->rank];
        if (i && wait->rank == end->run->log.events.at[end->waits.at[i - 1]].rank)
            lmx_text_printf(text, "; and %s", wait->text ? wait->text : "");
        else
            lmx_text_printf(text, "\n%s%s waits %s", end->run->names[wait->rank],
                            own->requests > 0   ? ", which wants in,"
                            : own->sections > 0 ? ", which is inside,"
                                                : "",
                            wait->text ? wait->text : "");
    }
    lmx_text_add(text, end->waits.count > 2 * MOST_TOLD ? "\nand more threads wait" : "");
}

typedef struct {
    const lmx_event *send;
    size_t count;
} unreceived;

static void tell_unreceived(const lock_history *history, bool even_if_none, lmx_text *text)
{
    const lmx_run *run = history->run;
    bool *received = lmx_allocate(run->log.events.count, sizeof *received);
    unreceived kinds[MOST_TOLD];
    size_t told = 0, more = 0;
    for (size_t i = 0; i < history->indices.count; i++)
        if (run->graph.send_of[history->indices.at[i]] != NO_EVENT)
            received[run->graph.send_of[history->indices.at[i]]] = true;
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *send = history_event(history, i);
        if (send->kind != LMX_EVENT_SEND || received[history->indices.at[i]])
            continue;
        size_t k = 0;
        while (k < told && (kinds[k].send->rank != send->rank ||
                            kinds[k].send->peer != send->peer || kinds[k].send->type != send->type))
            k++;
        if (k == told && told < MOST_TOLD)
            kinds[told++] = (unreceived){send};
        ++*(k < told ? &kinds[k].count : &more);
    }
    for (size_t k = 0; k < told; k++) {
        lmx_text_printf(text, "%s%s from %s to %s",
                        k ? ", " : "\nsent and never received: ", kinds[k].send->type,
                        run->names[kinds[k].send->rank], run->names[kinds[k].send->peer]);
        if (kinds[k].count > 1)
            lmx_text_printf(text, " (%zu times)", kinds[k].count);
    }
    if (more)
        lmx_text_printf(text, ", and %zu more", more);
    lmx_text_add(text,
                 !told && even_if_none ? "\nevery message that was sent has been received" : "");
    free(received);
}

static bool has_wait(const finding *found, int rank)
{
    for (size_t i = 0; i < found->waits.count; i++)
        if (found->waits.at[i].rank == rank)
            return true;
    return false;
}

/* Who waits for whom. The best evidence is a cycle of locks, then a call that names its peer, and
 * then an answer that is missing. */
static void find_waits(const lock_history *history, const program_end *end, lmx_text *text)
{
    const lmx_run *run = history->run;
    finding *found = &history->verdict->findings[PROPERTY_SERVICE];
    bool *is_unexplained = lmx_allocate((size_t)run->size, sizeof(bool));
    verify_tell_held_cycle(history, text);
    for (size_t i = 0; i < end->waits.count; i++) {
        const lmx_event *event = &run->log.events.at[end->waits.at[i]];
        for (int k = 0; k < event->wait->from.count; k++)
            verdict_add_wait(
                history->all, found,
                (blocked_wait){event->rank, event->wait->from.ranks[k], event->wait->awaited});
    }
    for (size_t i = 0; i < end->waits.count; i++) {
        int rank = run->log.events.at[end->waits.at[i]].rank;
        is_unexplained[rank] = !has_wait(found, rank);
    }
    verify_tell_missing_answers(history, is_unexplained, text);
    for (size_t i = 0; i < end->waits.count; i++) {
        const lmx_event *event = &run->log.events.at[end->waits.at[i]];
        if (event->wait->awaited && !has_wait(found, event->rank))
            verdict_add_wait(history->all, found,
                             (blocked_wait){event->rank, LMX_NOBODY, event->wait->awaited});
    }
    free(is_unexplained);
}

static void tell_pending(const program_end *end, const char *opening, lmx_text *text)
{
    for (int rank = 0, told = 0; rank < end->run->size && told < MOST_TOLD; rank++)
        if (end->ranks[rank].requests > 0)
            lmx_text_printf(text, "%s%s", told++ ? ", " : opening, end->run->names[rank]);
}

static verdict_kind judge(const lock_history *history, const program_end *end, lmx_text *text)
{
    const lmx_run *run = history->run;
    bool hangs = end->waits.count, is_sure = true;
    for (size_t i = 0; i < end->waits.count; i++) {
        hangs &= is_stuck(end, &run->log.events.at[end->waits.at[i]]);
        is_sure &= run->log.events.at[end->waits.at[i]].wait->kind <= LMX_FOR_THREAD;
    }
    history->all->is_settled = (is_sure && end->waits.count) || end->silence >= LONG_SILENCE;
    if (run->failure) {
        lmx_text_add(text, run->failure);
        return VIOLATED;
    }
    if (only_listens(end)) {
        lmx_text_add(text, "the election is over, and the live ranks keep listening for messages");
        return INCOMPLETE;
    }
    if (hangs || run->is_stuck) {
        if (run->is_stuck)
            lmx_text_add(text, "the program hangs: no thread can ever go on");
        else
            lmx_text_printf(
                text,
                "the program hangs: for its last %.1f s no message moved, and in the end "
                "every thread waited",
                end->silence);
        tell_waits(end, text);
        find_waits(history, end, text);
        tell_unreceived(history, true, text);
        return VIOLATED;
    }
    if (!run->interrupted) {
        lmx_text_add(text, "every rank finished");
        tell_pending(end, ", but these had asked and did not enter after that: ", text);
        tell_unreceived(history, false, text);
        return end->waiting ? INCOMPLETE : HELD;
    }
    if (run->cut || (run->doubt && !end->waits.count)) {
        lmx_text_printf(
            text,
            "the recording ends after %.3g s, and does not show whether the program would go on",
            run->seconds);
    } else if (!(is_unusual(end) || only_prints(end)) || is_explained(end)) {
        lmx_text_printf(text, "the run ends after %.3g s, with no sign of a hang", run->seconds);
    } else {
        lmx_text_printf(
            text, "no message moved in the last %.1f s, but a thread may only be passing the time",
            end->silence);
        tell_waits(end, text);
        tell_unreceived(history, false, text);
        history->all->doubt =
            run->doubt ? run->doubt
            : end->has_requests
                ? "the program may hang; a longer run may tell"
                : "the program may hang; a longer run, or a request pattern, may tell";
    }
    tell_pending(end, "\nstill waiting to enter: ", text);
    return INCOMPLETE;
}

void verify_hang(const lock_history *history)
{
    const lmx_run *run = history->run;
    program_end end = {run, lmx_allocate((size_t)run->size, sizeof(rank_end)),
                       .has_exits = run_has_sections(run, true)};
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_WAIT && event->wait->kind >= LMX_IN_MPI)
            LMX_PUSH(end.waits, (int)i);
        if (event->rank != LMX_NOBODY)
            follow(&end, event);
        end.messages += event->kind == LMX_EVENT_SEND;
    }
    for (int rank = 0; rank < run->size; rank++) {
        end.any_unread |= end.ranks[rank].unread > 0;
        end.waiting += end.ranks[rank].requests > 0;
        end.is_wanted |=
            end.has_requests ? end.ranks[rank].requests > 0 : end.ranks[rank].has_asked;
    }
    end.silence = run->seconds - end.last_active;
    lmx_text text = {0};
    verdict_kind verdict = judge(history, &end, &text);
    verdict_set(history->all, &history->verdict->findings[PROPERTY_SERVICE], verdict, &text,
                (lmx_group){verdict == VIOLATED || history->all->doubt ? (int)end.waits.count : 0,
                            end.waits.at});
    free(end.ranks);
    free(end.waits.at);
}
