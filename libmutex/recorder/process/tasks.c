#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for gettid */
#include "recorder/process/tasks.h"

#include <libmutex/algorithm.h>

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static task_list of_mpi, before_init;

static void list_all_but(task_list *ids, const task_list *left_out)
{
    DIR *folder = opendir("/proc/self/task");
    ids->count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id && id != gettid() && lmx_find(left_out->at, (int)left_out->count, id) < 0)
            LMX_PUSH(*ids, id);
    }
    if (folder)
        closedir(folder);
}

void tasks_before_init(void)
{
    tasks_list(&before_init);
}

void tasks_after_init(void)
{
    list_all_but(&of_mpi, &before_init);
}

void tasks_list(task_list *ids)
{
    list_all_but(ids, &of_mpi);
}

/* The link count of /proc/self/task is the number of threads plus two, which is quicker than
 * listing them. */
bool tasks_are_several(void)
{
    enum { LINKS_OF_ITS_OWN = 2, CALLER_AND_WATCHER = 2 };
    struct stat folder;
    return stat("/proc/self/task", &folder) != 0 ||
           folder.st_nlink > LINKS_OF_ITS_OWN + CALLER_AND_WATCHER + of_mpi.count;
}

static FILE *open_fact(int id, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", id, name);
    return fopen(path, "re");
}

/* NOLINTBEGIN(cert-err34-c): the kernel writes numbers that fit */
task_schedule task_schedule_of(int id)
{
    long long queued, turns;
    FILE *in = open_fact(id, "schedstat");
    bool known = in && fscanf(in, "%*s %lld %lld", &queued, &turns) == 2;
    if (in)
        fclose(in);
    return known ? (task_schedule){queued, (uint64_t)turns} : (task_schedule){0};
}

kernel_state task_state_of(int id)
{
    unsigned long timeout = 1;
    long call = -1;
    FILE *in = open_fact(id, "syscall");
    if (!in)
        return WAITS_OTHERWISE;
    int fields = fscanf(in, "%ld %*s %*s %*s %lx", &call, &timeout); /* or "running" */
    fclose(in);
    return fields == 0 ? RUNS : call == SYS_futex && !timeout ? WAITS_FOR_THREAD : WAITS_OTHERWISE;
}
/* NOLINTEND(cert-err34-c) */
