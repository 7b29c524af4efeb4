#include "mpi/stall.h"

#include "mpi/tracing.h"

static lmx_nanoseconds patience = LMX_NEVER;

bool lmx_stall_configure(lmx_error *error)
{
    const char *text = lmx_environment("LMX_STALL");
    char *end = "";
    double seconds = text ? strtod(text, &end) : 0;
    if (*end || !(seconds >= 0))
        return lmx_fail(error, "LMX_STALL is a number of seconds, such as 5, not \"%.64s\"", text);
    patience = seconds > 0 ? lmx_duration(seconds) : LMX_NEVER;
    return true;
}

void lmx_stall_check(lmx_waiter *waiter, const char *what)
{
    /* It speaks again each time that the wait has doubled. */
    if (waiter->waited >> waiter->complaints < patience)
        return;
    lmx_text held = {0};
    LMX_EACH_LOCK (lock) {
        if (lock->node.self.phase != LMX_INSIDE)
            continue;
        lmx_text_separate(&held, ", ");
        if (lock->node.self.capacity > 1)
            lmx_text_printf(&held, "%d of ", lock->node.self.units);
        lmx_text_add(&held, lock->label);
    }
    lmx_warn("has waited %g s for %s, and holds %s",
             (double)(patience << waiter->complaints++) / LMX_SECOND, what,
             held.count ? held.at : "nothing");
    lmx_text_free(&held);
}

void lmx_stall_record(lmx_lock *wanted, int units)
{
    lmx_text list = {0}, labels = {0};
    LMX_EACH_LOCK (lock) {
        if (!lmx_lock_is_mine(lock))
            continue;
        lmx_text_printf(&list, "%s{\"lock\":%lld,\"units\":%d}", list.count ? "," : "[",
                        (long long)lock->id, lock->node.self.units);
        lmx_text_printf(&labels, "%s%s", labels.count ? ", " : "it holds ", lock->label);
    }
    if (list.count) {
        lmx_text_add(&list, "]");
        lmx_event *event = lmx_trace_event(wanted, LMX_EVENT_WAIT);
        event->units = units;
        event->value = list.at;
        event->text = labels.at;
        lmx_trace_flush(wanted);
    }
    lmx_text_free(&list);
    lmx_text_free(&labels);
}
