#include "explore/system/cancel.h"

void cancel_if_asked(bool is_anywhere)
{
    int state, type;
    if (!me->is_cancelled)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    if (state == PTHREAD_CANCEL_ENABLE && (!is_anywhere || type == PTHREAD_CANCEL_ASYNCHRONOUS)) {
        me->is_cancelled = self.inside = self.blocked = false;
        pthread_exit(PTHREAD_CANCELED);
    }
    pthread_setcanceltype(type, NULL); /* NOLINT(cert-pos47-c): as the program had it */
    pthread_setcancelstate(state, NULL);
}

bool cancellable_wait(waiting w)
{
    cancel_if_asked(false);
    bool was_woken = schedule_wait(w);
    cancel_if_asked(false);
    return was_woken;
}
