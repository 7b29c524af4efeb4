#include "mpi/lock/observer.h"

lmx_observer *lmx_observers;

void lmx_observe_locks(lmx_observer *observer)
{
    observer->next = lmx_observers;
    lmx_observers = observer;
}

void lmx_lock_vnote(lmx_lock *lock, const char *format, va_list arguments)
{
    for (lmx_observer *observer = lmx_observers; observer; observer = observer->next) {
        va_list copy;
        va_copy(copy, arguments);
        if (observer->note)
            observer->note(lock, format, copy);
        va_end(copy);
    }
}

void lmx_lock_note(lmx_lock *lock, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lmx_lock_vnote(lock, format, arguments);
    va_end(arguments);
}
