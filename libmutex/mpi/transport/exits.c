/* The launcher tells every rank, through PMIx, when another has exited with a status other than 0.
 * But Open MPI listens only for ranks that were killed. So this passes the one event on as the
 * other, within the process. PMIx comes with Open MPI, but its header may not. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "mpi/transport/exits.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

/* The values and types are those of the PMIx standard, version 4. */
enum {
    PMIX_ERR_EXIT_NONZERO_TERM = -404,
    PMIX_ERR_PROC_ABORTED_BY_SIG = -402,
    PMIX_EVENT_ACTION_COMPLETE = -334,
    PMIX_RANGE_PROC_LOCAL = 7,
};

typedef void op_done(int status, void *data);
typedef void handler_done(int status, void *results, size_t count, op_done *done, void *done_data,
                          void *event);
typedef void handler(size_t id, int status, const void *source, void *info, size_t count,
                     void *results, size_t result_count, handler_done *done, void *event);
typedef int register_call(int *codes, size_t code_count, void *info, size_t count, handler *handle,
                          void *done, void *done_data);
typedef int notify_call(int status, const void *source, uint8_t range, const void *info,
                        size_t count, op_done *done, void *done_data);

typedef struct {
    handler_done *done;
    void *event;
} open_event;

static void close_event(int status, void *data)
{
    open_event *first = data;
    first->done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, first->event);
    free(first);
}

/* `info` names the rank. It belongs to the first event, which so stays open for the second. */
static void pass_on(size_t id, int status, const void *source, void *info, size_t count,
                    void *results, size_t result_count, handler_done *done, void *event)
{
    notify_call *notify = __extension__(notify_call *) dlsym(RTLD_DEFAULT, "PMIx_Notify_event");
    open_event *first = lmx_allocate(1, sizeof *first);
    *first = (open_event){done, event};
    int result = notify(PMIX_ERR_PROC_ABORTED_BY_SIG, source, PMIX_RANGE_PROC_LOCAL, info, count,
                        close_event, first);
    if (result) /* then it does not call back */
        close_event(result, first);
}

void lmx_hear_of_exits(void)
{
    static bool is_listening;
    register_call *listen =
        __extension__(register_call *) dlsym(RTLD_DEFAULT, "PMIx_Register_event_handler");
    if (listen && !is_listening)
        is_listening =
            listen(&(int){PMIX_ERR_EXIT_NONZERO_TERM}, 1, NULL, 0, pass_on, NULL, NULL) >= 0;
}
