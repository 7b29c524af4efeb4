#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "launch/supervisor.h"

#include "cli/output_file.h"
#include "cli/plugin.h"
#include "cli/status.h"
#include "launch/child.h"
#include "sim/checked_step.h"

#include <sys/mman.h>
#include <unistd.h>

/* Shared with the worker. */
static struct {
    size_t step; /* that it is in, or 0 */
    bool finished;
    lmx_error cause;
} * news;

static int (*reporter)(void *, const char *);

static void stop(void *argument)
{
    running_step.node = NULL;
    running_step.stop_at = 0;
    exit(results_finish(reporter(argument, news->cause.text)));
}

int supervise(int (*work)(void *), int (*report)(void *, const char *cause), void *argument)
{
    lmx_error error;
    news = mmap(NULL, sizeof *news, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (news == MAP_FAILED)
        lmx_on_out_of_memory();
    int worker = child_fork(&error), status;
    if (worker < 0) {
        lmx_error_prepend(&error, "cannot start a process: ");
        return refuse_usage(&error);
    }
    if (worker == 0) {
        running_step.mirror = &news->step;
        plugin_fault = &news->cause;
        plugin_fault_is_told = report;
        alarm(1); /* the watch for endless loops is not inherited */
        status = work(argument);
        news->finished = true;
        return status;
    }
    status = child_wait();
    if (news->finished || (status == EXIT_INCOMPLETE && !news->step))
        return status;
    if (!report)
        return SUPERVISED_FAULT;
    if (!news->cause.text[0]) {
        lmx_error_set(&news->cause, "the program ended %s, with status %d",
                      news->step ? "in a handler" : "between two steps", status);
        fprintf(stderr, "lmx: %s\n", news->cause.text);
        if (!news->step)
            return EXIT_INCOMPLETE;
    }
    if (!news->step)
        return report(argument, news->cause.text);
    reporter = report;
    running_step.stop_at = news->step;
    running_step.stop = stop;
    running_step.stop_argument = argument;
    return work(argument);
}
