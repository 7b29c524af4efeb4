#include "cli/plugin.h"

#include "cli/output_file.h"
#include "cli/status.h"
#include "core/registry.h"
#include "sim/checked_step.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3 };

static const lmx_algorithm *loaded;
static const char *file;

lmx_error *plugin_fault;
bool plugin_fault_is_told = true;

const lmx_algorithm *plugin_algorithm(void)
{
    return loaded;
}

/* It runs in signal handlers too. */
static void blame(const lmx_node *node, const char *what)
{
    lmx_error line = {"describing its state or size"};
    if (running_step.node)
        name_running_step(&line);
    running_step.node = NULL;
    lmx_error_prepend(&line, "%s, in ", file);
    lmx_error_append(&line, ": %s", what);
    if (plugin_fault)
        *plugin_fault = line;
    if (plugin_fault_is_told)
        dprintf(STDERR_FILENO, "lmx: %s\n", line.text);
    _exit(EXIT_VIOLATED);
}

static void on_crash(int number)
{
    lmx_error cause;
    lmx_error_set(&cause, "it crashed (%s)", strsignal(number));
    if (running_step.node)
        blame(running_step.node, cause.text);
    raise(number);
}

static void on_alarm(int number)
{
    static size_t steps_seen;
    static int seconds;
    seconds = running_step.node && running_step.steps == steps_seen ? seconds + 1 : 0;
    steps_seen = running_step.steps;
    if (seconds == PATIENCE_SECONDS)
        blame(running_step.node,
              "it never returns; a handler must not wait, but return and be called "
              "again with the next message");
    alarm(1);
}

static void on_exit_call(void)
{
    if (running_step.node)
        blame(running_step.node, "it ends the program");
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
    running_step.suspicious = true;
}

bool plugin_load(const char *given, lmx_error *error)
{
    if (!given)
        return true;
    if (!file)
        results_keep_apart();
    file = given;

    /* A bare name would be looked for among the system's libraries. */
    lmx_text path = {0};
    lmx_text_printf(&path, "%s%s", strchr(file, '/') ? "" : "./", file);
    output_file_protect(path.at);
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
    loaded = lmx_registry_add(*exported, error);
    if (!loaded) {
        lmx_error_prepend(error, "%s: ", file);
        return false;
    }
    stand_guard();
    return true;
}

void plugin_give_advice(void)
{
    if (running_step.reads_clock.text[0])
        fprintf(stderr,
                "lmx: %s: the result of %s depends on a clock. Add LMX_READS_CLOCK to its "
                "`traits`; without that, every clock reads as 0.\n",
                file, running_step.reads_clock.text);
}
