#include "exploring/needs.h"

#include <math.h>

/* A run's events count from a microsecond before its start. */
enum { HEAD_START = 1000, MOST_TOLD = 6, QUOTED = 48 };

int64_t needs_virtual_time(double seconds)
{
    return llround(seconds * 1e9) - HEAD_START;
}

static void tell_length(lmx_text *out, int64_t nanoseconds)
{
    double length = (double)nanoseconds;
    lmx_text_printf(out,
                    length < 1e6   ? "%.*f µs"
                    : length < 1e9 ? "%.*f ms"
                                   : "%.*f s",
                    length >= 1e6 && (length < 1e7 || (length >= 1e9 && length < 1e10)),
                    length / (length < 1e6   ? 1e3
                              : length < 1e9 ? 1e6
                                             : 1e9));
}

static void tell_line(lmx_text *out, const lmx_event *note)
{
    size_t length = strnlen(note->text, QUOTED);
    while ((note->text[length] & 0xc0) == 0x80)
        length++;
    lmx_text_printf(out, "prints \"%.*s%s\"", (int)length, note->text,
                    note->text[length] ? "…" : "");
}

/* Finds the send that was delayed. It takes the nearest in time, since libmutex traces a send a
 * moment before or after making it. */
static int find_send(const lmx_run *run, const explore_delay *delay)
{
    int found = NO_EVENT;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_SEND && event->rank == delay->rank &&
            event->peer == delay->peer &&
            llabs(needs_virtual_time(event->time) - delay->time) <=
                (found == NO_EVENT
                     ? INT64_MAX
                     : llabs(needs_virtual_time(run->log.events.at[found].time) - delay->time)))
            found = (int)i;
    }
    return found;
}

/* What its receiver has got, or else printed, while it was on its way. */
static const lmx_event *find_overtaker(const lmx_run *run, const explore_delay *delay, int send)
{
    const lmx_event *got = NULL, *printed = NULL;
    for (size_t i = (size_t)send; i < run->log.events.count && run->graph.send_of[i] != send; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->rank != delay->peer ||
            needs_virtual_time(event->time) > delay->time + delay->length)
            continue;
        if (!got && event->kind == LMX_EVENT_RECEIVE && event->peer != delay->rank &&
            run->graph.send_of[i] > send)
            got = event;
        if (!printed && event->kind == LMX_EVENT_NOTE && event->text)
            printed = event;
    }
    return got ? got : printed;
}

static void tell_message(lmx_text *out, const lmx_run *run, const explore_delay *delay)
{
    bool is_collective = strncmp(delay->call, "MPI_", 4) == 0;
    int send = is_collective ? NO_EVENT : find_send(run, delay);
    const lmx_event *overtaker = send == NO_EVENT ? NULL : find_overtaker(run, delay, send);
    lmx_text_printf(out, "%s's %s%.*s to ", run->names[delay->rank],
                    is_collective ? "part of " : "", TAPE_NAME_BYTES,
                    is_collective      ? delay->call
                    : send == NO_EVENT ? "message"
                                       : run->log.events.at[send].type);
    if (overtaker) {
        lmx_text_printf(out, "reach %s after ", run->names[delay->peer]);
        if (overtaker->kind == LMX_EVENT_RECEIVE) {
            lmx_text_printf(out, "%s's %s", run->names[overtaker->peer], overtaker->type);
        } else {
            lmx_text_printf(out, "%s ", run->names[delay->peer]);
            tell_line(out, overtaker);
        }
    }
    lmx_text_add(out, overtaker ? " (it takes " : "take ");
    tell_length(out, delay->length);
    lmx_text_printf(out, overtaker ? "%.0s)" : " to reach %s", run->names[delay->peer]);
}

static void tell_stall(lmx_text *out, const lmx_run *run, const explore_delay *delay,
                       const lmx_site *site)
{
    const lmx_event *last = NULL;
    for (size_t i = 0; delay->thread && i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->rank == delay->rank && (!event->thread || event->thread == delay->thread) &&
            needs_virtual_time(event->time) <= delay->time &&
            (event->kind == LMX_EVENT_SEND || event->kind == LMX_EVENT_RECEIVE ||
             (event->kind == LMX_EVENT_NOTE && event->text)))
            last = event;
    }
    lmx_text_printf(out, delay->place ? "%s's thread %d" : "%s", run->names[delay->rank],
                    delay->place + 1);
    lmx_text_add(out, " to be held up for ");
    tell_length(out, delay->length);
    lmx_text_printf(out, " at %.*s", TAPE_NAME_BYTES, delay->call);
    if (site)
        lmx_text_printf(out, " (%s)", site->place);
    lmx_text_add(out, last ? ", after it " : "");
    if (last && last->kind == LMX_EVENT_NOTE)
        tell_line(out, last);
    else if (last)
        lmx_text_printf(out, last->kind == LMX_EVENT_SEND ? "sends %s to %s" : "gets %s from %s",
                        last->type, run->names[last->peer]);
}

void needs_tell(lmx_text *out, const stored_run *s, const explore_outcome *outcome)
{
    int count = outcome->delay_count;
    lmx_text_add(out, !count       ? "This needs no unusual delay."
                      : count == 1 ? "This needs "
                                   : "This needs:");
    for (int i = 0; i < count && i < MOST_TOLD; i++) {
        const explore_delay *delay = &outcome->delays[i];
        lmx_text_add(out, count > 1 ? "\n  " : "");
        const struct site_list *sites = &s->sites[delay->rank];
        if (delay->peer >= 0)
            tell_message(out, &s->run, delay);
        else
            tell_stall(out, &s->run, delay,
                       delay->site < sites->count ? sites->at[delay->site] : NULL);
    }
    if (count > MOST_TOLD)
        lmx_text_printf(out, "\n  and %d more delays", count - MOST_TOLD);
    lmx_text_add(out, count == 1 ? "." : "");
}
