#include "explore/system/python.h"

#include "explore/world/schedule.h"

/* After so many turns, it is left to spins.c to tell a wait from a computation. That is exact, but
 * slow for a loop of the interpreter. */
enum { LINES_A_TURN = 50, MOST_TURNS = 20000 };

typedef int tracer(void *object, void *frame, int what, void *argument);

#define WEAK __attribute__((weak))
WEAK int Py_IsInitialized(void);
WEAK int PyGILState_Check(void);
WEAK void PyEval_SetTrace(tracer *function, void *object);
WEAK void *PyEval_SaveThread(void);
WEAK void PyEval_RestoreThread(void *state);

bool python_is_here(void)
{
    return Py_IsInitialized;
}

/* Python calls this for each line. Now and then the thread gives up Python's global lock and lets
 * others run. Scheduling is off within that lock's own calls, so that no thread rests while it
 * holds the lock. */
static int on_line(void *object, void *frame, int what, void *argument)
{
    static _Thread_local int64_t calls, lines;
    lines = calls == world->calls ? lines + 1 : 0;
    if (lines == LINES_A_TURN && is_scheduled()) {
        schedule_points_off++;
        void *state = PyEval_SaveThread();
        schedule_points_off--;
        schedule_point(AT_THREADS, "a line of Python");
        schedule_points_off++;
        PyEval_RestoreThread(state);
        schedule_points_off--;
        lines = 0;
        if (me->streak > MOST_TURNS)
            PyEval_SetTrace(NULL, NULL);
    }
    calls = world->calls;
    return 0;
}

void python_share_time(void)
{
    if (python_is_here() && Py_IsInitialized() && PyGILState_Check())
        PyEval_SetTrace(on_line, NULL);
}
