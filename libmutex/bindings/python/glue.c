/* What the Python package needs of the library beyond libmutex.h. cffi compiles it. */
#include "fortran_comms.c" /* NOLINT(bugprone-suspicious-include) */
#include "mpi/call/binding.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/finalize.h"
#include "mpi/report/sites.h"

static unsigned long main_thread;
static int (*call_python)(void);

/* Python runs signal handlers only in its main thread. Another one may still be waiting here when
 * the interpreter is gone. */
static int is_interrupted(void)
{
    return PyThread_get_thread_ident() == main_thread && Py_IsInitialized() && call_python();
}

/* leave(function, arguments, fail, *ignored) calls function(*arguments), and then fail(code) unless
 * that gives 0. It is a builtin, so no signal handler can run before the call. */
static PyObject *leave(PyObject *module, PyObject *given)
{
    PyObject *code = PyObject_CallObject(PyTuple_GetItem(given, 0), PyTuple_GetItem(given, 1));
    if (!code)
        return NULL;
    PyObject *result = PyObject_IsTrue(code)
                           ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(given, 2), code, NULL)
                           : Py_BuildValue("");
    Py_DecRef(code);
    return result;
}

/* cffi wraps only functions of C values, and lets go of the interpreter while they run. */
static void add_builtin(void)
{
    static PyMethodDef method = {"leave", leave, METH_VARARGS, NULL};
    PyGILState_STATE state = PyGILState_Ensure();
    PyModule_AddObject(PyImport_AddModule("libmutex._c"), "leave", PyCFunction_New(&method, NULL));
    PyGILState_Release(state);
}

static void set_up(unsigned long thread, int (*run_signal_handlers)(void))
{
    add_builtin();
    main_thread = thread;
    call_python = run_signal_handlers;
    lmx_wait_is_interrupted = is_interrupted;
    lmx_binding.raises_errors = true;
    lmx_callers_are_names = true;
#ifdef MPICH_VERSION
    Py_AtExit(lmx_stop_threads); /* it runs before that of mpi4py, which calls MPI_Finalize */
#endif
}

static void note_end(const char *cause)
{
    lmx_engine_enter();
    lmx_binding.has_ended = true;
    snprintf(lmx_binding.cause, sizeof lmx_binding.cause, "%s", cause);
    lmx_engine_leave();
}

/* A lock that is held at the end needs it after Python has freed its own memory. */
static const char *keep_place(const char *place)
{
    return strdup(place);
}

static void name_caller(const char *place)
{
    lmx_this_thread.caller = place;
}
