#include "plugin.h"

#include "core/registry.h"
#include "lmx.h"
#include "sim/watch.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3 };

static const lmx_algorithm *loaded;
static const char *file;
static FILE *true_output;

const lmx_algorithm *plugin_algorithm(void)
{
    return loaded;
}

FILE *results(void)
{
    return true_output ? true_output : stdout;
}

/* It runs in signal handlers too. The process ends here, and the cause is out before any risk. */
static void blame(const lmx_node *node, const char *what)
{
    lmx_error line = {"describing its state or size"};
    if (watch.node)
        watch_name_step(&line);
    watch.node = NULL;
    lmx_error_prepend(&line, "lmx: %s, in ", file);
    lmx_error_append(&line, ": %s\n", what);
    if (write(STDERR_FILENO, line.text, strlen(line.text)) > 0 && watch.tell_history) {
        void (*tell)(void *) = watch.tell_history;
        watch.tell_history = NULL;
        tell(watch.history);
    }
    _exit(EXIT_VIOLATED);
}

static void on_crash(int number)
{
    lmx_error cause;
    lmx_error_set(&cause, "it crashed (%s)", strsignal(number));
    if (watch.node)
        blame(watch.node, cause.text);
    raise(number);
}

static void on_alarm(int number)
{
    static size_t steps_seen;
    static int seconds;
    seconds = watch.node && watch.steps == steps_seen ? seconds + 1 : 0;
    steps_seen = watch.steps;
    if (seconds == PATIENCE_SECONDS)
        blame(watch.node, "it never returns; a handler must not wait, but return and be called "
                          "again with the next message");
    alarm(1);
}

static void on_exit_call(void)
{
    if (watch.node)
        blame(watch.node, "it ends the program");
}

static void stand_guard(void)
{
    static char spare_stack[1 << 18]; /* the usual one may be what has run out */
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction crash = {.sa_handler = on_crash, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (int i = 0; i < LMX_LENGTH(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    alarm(1);
    atexit(on_exit_call);
    lmx_on_fault = blame;
    watch.suspicious = true;
}

bool plugin_load(const options *o, lmx_error *error)
{
    file = o->values[OPTION_LOAD];
    if (!file)
        return true;
    true_output = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* A bare name would be looked for among the system's libraries. */
    lmx_text path = {0};
    lmx_text_printf(&path, "%s%s", strchr(file, '/') ? "" : "./", file);
    void *library = dlopen(path.at, RTLD_NOW | RTLD_LOCAL);
    lmx_text_free(&path);
    if (!library)
        return lmx_fail(
            error, "cannot load %s; build it with \"cc -shared -fPIC -Iinclude FILE.c -o FILE.so\"",
            dlerror());
    const lmx_algorithm *const *exported = dlsym(library, "lmx_plugin");
    if (!exported)
        return lmx_fail(error, "%s has no algorithm; end its source with LMX_PLUGIN(descriptor);",
                        file);
    if (!lmx_registry_add(*exported, error)) {
        lmx_error_prepend(error, "%s: ", file);
        return false;
    }
    loaded = *exported;
    stand_guard();
    return true;
}
