/* What the kernel knows of this process's threads. */
#ifndef LMX_RECORDER_TASKS_H
#define LMX_RECORDER_TASKS_H

#include "base/memory.h"
#include "mpi/transport/clock.h"
#include "recording/activity.h"

typedef LMX_ARRAY(int) task_list;

/* Threads that appear between these two calls are MPI's own. */
void tasks_before_init(void);
void tasks_after_init(void);

/* Lists all threads but MPI's own and the caller. */
void tasks_list(task_list *ids);
/* Whether the program has more than one thread. Call it only while the watcher runs. */
bool tasks_are_several(void);

typedef struct {
    lmx_nanoseconds queued; /* for a core */
    uint64_t turns;         /* that it has had on one */
} task_schedule;

task_schedule task_schedule_of(int id);
kernel_state task_state_of(int id);

#endif
