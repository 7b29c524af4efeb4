#include "explore/system/python.h"

#include "explore/world/schedule.h"

#include <stdio.h>

/* After MOST_TURNS, it is left to spins.c to tell a wait from a computation. That is exact, but
 * slow for a loop of the interpreter. After SLOW_TURNS, the user is told of the loop. */
enum { LINES_A_TURN = 50, SLOW_TURNS = 1000, MOST_TURNS = 20000 };
enum { LINE_EVENT = 2, FILE_INPUT = 257 }; /* PyTrace_LINE and Py_file_input */
enum { NEAR = 32 };

typedef int tracer(void *object, void *frame, int what, void *argument);

#define WEAK __attribute__((weak))
WEAK int Py_IsInitialized(void);
WEAK int PyGILState_Check(void);
WEAK void PyEval_SetTrace(tracer *function, void *object);
WEAK void *PyEval_SaveThread(void);
WEAK void PyEval_RestoreThread(void *state);
WEAK int PyFrame_GetLineNumber(void *frame);
WEAK void *PyDict_New(void);
WEAK void *PyDict_GetItemString(void *dictionary, const char *key);
WEAK void *PyRun_StringFlags(const char *text, int start, void *globals, void *locals, void *flags);
WEAK void *PyObject_CallFunction(void *function, const char *format, ...);
WEAK int PyObject_IsTrue(void *object);
WEAK const char *PyUnicode_AsUTF8(void *object);
WEAK void Py_DecRef(void *object);
WEAK void PyErr_Clear(void);

bool python_is_here(void)
{
    return Py_IsInitialized;
}

/* ---- Questions about a loop ---- */

/* These are in Python, since its instructions have other numbers in each version. One that is not
 * named here counts as a change. */
static const char questions[] =
    "known = {}\n"
    "READS = ('LOAD_', 'BINARY_', 'COMPARE_OP', 'IS_OP', 'CONTAINS_OP', 'UNARY_', 'TO_BOOL',\n"
    "         'JUMP_', 'POP_JUMP_', 'POP_TOP', 'NOP', 'NOT_TAKEN', 'COPY', 'SWAP', 'DUP_TOP',\n"
    "         'ROT_', 'EXTENDED_ARG', 'PUSH_NULL', 'PRECALL', 'CALL', 'RETURN_')\n"
    "def only_reads(frame, first, lines):\n"
    "    key = frame.f_code, first, lines\n"
    "    if key not in known:\n"
    "        known[key] = False\n"
    "        import dis\n"
    "        starts, line, steps = dict(dis.findlinestarts(frame.f_code)), 0, []\n"
    "        for step in dis.get_instructions(frame.f_code):\n"
    "            line = starts.get(step.offset) or line\n"
    "            if line >= first and lines >> (line - first) & 1:\n"
    "                steps.append(step)\n"
    "        calls = sum(s.opname.startswith('CALL') for s in steps)\n"
    "        lens = sum(s.opname in ('LOAD_GLOBAL', 'LOAD_NAME') and s.argval == 'len'\n"
    "                   for s in steps)\n"
    "        known[key] = steps and calls == lens and all(s.opname.startswith(READS)\n"
    "                                                     for s in steps)\n"
    "    return known[key]\n"
    "def place_of(frame, first, lines):\n"
    "    while frame.f_back and frame.f_globals.get('__name__') in ('threading', 'queue'):\n"
    "        frame = frame.f_back\n"
    "    return '%s:%d' % (frame.f_code.co_filename.split('/')[-1], frame.f_lineno)\n";

/* The lines that a thread has run since it last let others run. */
typedef struct {
    int count;
    void *frame; /* NULL unless all are in one frame, and near each other */
    int first;
    unsigned long long lines; /* a bit for each, from `first` */
} turn;

/* The caller frees the answer, which may be NULL. */
static void *ask(const char *question, void *frame, const turn *t)
{
    static void *globals;
    if (!globals && (globals = PyDict_New()))
        Py_DecRef(PyRun_StringFlags(questions, FILE_INPUT, globals, globals, NULL));
    void *function = globals ? PyDict_GetItemString(globals, question) : NULL,
         *answer =
             function ? PyObject_CallFunction(function, "OiK", frame, t->first, t->lines) : NULL;
    PyErr_Clear();
    return answer;
}

/* If so, the thread will go round these lines until another changes a variable. */
static bool only_reads(const turn *t)
{
    void *answer = t->frame ? ask("only_reads", t->frame, t) : NULL;
    bool is_true = answer && PyObject_IsTrue(answer) == 1;
    Py_DecRef(answer);
    return is_true;
}

static void note_slow_loop(void *frame, const turn *t)
{
    void *answer = ask("place_of", frame, t);
    const char *place = answer ? PyUnicode_AsUTF8(answer) : NULL;
    snprintf(outcome->slow_loop, sizeof outcome->slow_loop, "%s", place ? place : "");
    PyErr_Clear();
    Py_DecRef(answer);
}

/* ---- Taking turns ---- */

/* A turn takes virtual time. So only a thread that has started another takes turns in any loop. The
 * others are watched for a loop that only reads, and are left to spins.c after SLOW_TURNS. */
static _Thread_local bool is_watched, takes_turns;

static void add_line(turn *t, void *frame, int what)
{
    int line = PyFrame_GetLineNumber(frame);
    if (!t->count++)
        *t = (turn){1, frame, line - NEAR};
    if (what != LINE_EVENT || frame != t->frame || line < t->first || line >= t->first + 2 * NEAR)
        t->frame = NULL;
    else
        t->lines |= 1ULL << (line - t->first);
}

/* Gives up Python's global lock, and lets others run. Scheduling is off within that lock's own
 * calls, so that no thread rests while it holds the lock. Returns whether the thread has waited for
 * a change, as `has_waited` says of its turn before. */
static bool give_way(const turn *t, bool has_waited)
{
    static _Thread_local lmx_nanoseconds since;
    int64_t calls = world->calls;
    bool waits = only_reads(t);
    if (!waits && !takes_turns) {
        world->calls++; /* so that spins.c does not step through this code */
        return false;
    }
    schedule_points_off++;
    void *state = PyEval_SaveThread();
    schedule_points_off--;
    waits &= calls == world->calls; /* or else another thread may have run since those lines */
    if (waits) {
        since = has_waited ? since : world->now;
        schedule_spin(EXACT_SPIN, !has_waited);
        schedule_note_wait(since);
    } else {
        schedule_point(AT_THREADS, "a line of Python");
    }
    schedule_points_off++;
    PyEval_RestoreThread(state);
    schedule_points_off--;
    return waits;
}

/* Python calls this for each line. */
static int on_line(void *object, void *frame, int what, void *argument)
{
    static _Thread_local int64_t calls, turns;
    static _Thread_local bool has_waited;
    static _Thread_local turn own;
    if (calls != world->calls) {
        own.count = 0;
        turns = has_waited = false;
    }
    add_line(&own, frame, what);
    if (own.count == LINES_A_TURN && is_scheduled()) {
        has_waited = give_way(&own, has_waited);
        turns += !has_waited;
        if (turns == SLOW_TURNS && !outcome->slow_loop[0])
            note_slow_loop(frame, &own);
        own.count = 0;
        if (!has_waited && (takes_turns ? me->streak > MOST_TURNS : turns == SLOW_TURNS))
            PyEval_SetTrace(NULL, NULL);
    }
    calls = world->calls;
    return 0;
}

static bool trace_lines(void)
{
    bool may = python_is_here() && Py_IsInitialized() && PyGILState_Check();
    if (may)
        PyEval_SetTrace(on_line, NULL);
    return may;
}

void python_share_time(void)
{
    takes_turns |= trace_lines();
}

void python_watch_thread(void)
{
    if (me->place && !is_watched)
        is_watched = trace_lines();
}
