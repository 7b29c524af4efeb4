#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for SHM_NORESERVE and affinity */
#include "launch/explorer.h"

#include "launch/child.h"
#include "launch/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __linux__
bool explorer_open(explorer *e, const char *const *words, int size, int input, lmx_error *error)
{
    return lmx_fail(error, "exploring needs Linux");
}

int explorer_cores(void)
{
    return 1;
}

void explorer_keep_to_core(int which) {}
#else
#include <sched.h>
#include <sys/personality.h>

enum { FIRST_DESCRIPTOR = 200 };

/* MPI runs alone and sends nothing. The less it loads, the quicker a fork is. */
static const char *const settings[][2] = {
    {"OMPI_MCA_ess_singleton_isolated", "1"},
    {"OMPI_MCA_orte_create_session_dirs", "0"},
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self"},
    {"OMPI_MCA_coll", "basic,self,libnbc"},
    {"OMPI_MCA_osc", "^ucx,rdma,pt2pt,sm,monitoring"},
    {"OMPI_MCA_accelerator", "null"},
    {"PMIX_MCA_gds", "hash"},
    {"UCX_TLS", "self"},
    {"UCX_MEM_EVENTS", "no"},
    {"UCX_VFS_ENABLE", "n"},
    {"HWLOC_SYNTHETIC", "core:1 pu:1"},
    {"HWLOC_PLUGINS_PATH", "/nonexistent"},
    {"LD_BIND_NOW", "1"},
    {"LSAN_OPTIONS", "detect_leaks=0"}, /* what MPI has allocated would fail every run */
    {"PYTHONDONTWRITEBYTECODE", "1"},
    {"OMP_NUM_THREADS", "1"},
    {"OPENBLAS_NUM_THREADS", "1"},
    {"LMX_RECORD", "-"},
};

static void become_server(const char *const *words, int memory, int socket, int input)
{
    char numbers[40];
    lmx_error error;
    setpgid(0, 0); /* Ctrl-C is for lmx, and would look like a crash */
    signal(SIGTTOU, SIG_IGN);
    personality(ADDR_NO_RANDOMIZE); /* or else addresses would differ in a replay */
    dup2(socket, FIRST_DESCRIPTOR);
    dup2(input, FIRST_DESCRIPTOR + 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    /* The id has a fixed width, since the size of the environment moves the stack. */
    snprintf(numbers, sizeof numbers, "%010d %d %d", memory, FIRST_DESCRIPTOR,
             FIRST_DESCRIPTOR + 1);
    setenv(EXPLORE_VARIABLE, numbers, 1);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 1);
    preload_run(PRELOAD_EXPLORER, words, &error);
    fprintf(stderr, "lmx: %s\n", error.text);
    _exit(1);
}

/* Returns its id, or -1. It is no file, since limits on the size of files would then apply. Linux
 * lets the server attach it after it is removed, and frees it when its last user ends. */
static int share_memory(explorer *e, size_t bytes)
{
    int memory = shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | 0600);
    if (memory < 0)
        return -1;
    void *place = shmat(memory, NULL, 0);
    shmctl(memory, IPC_RMID, NULL);
    e->shared = (intptr_t)place == -1 ? NULL : place;
    return e->shared ? memory : -1;
}

bool explorer_open(explorer *e, const char *const *words, int size, int input, lmx_error *error)
{
    char path[40];
    int ends[2] = {-1, -1}, memory = -1;
    snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    int own_input = open(path, O_RDONLY | O_CLOEXEC); /* with a position of its own */
    *e = (explorer){0};
    bool started = own_input >= 0 &&
                   (memory = share_memory(e, explore_exchange_bytes(size))) >= 0 &&
                   socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
                   (e->process = child_fork_helper()) >= 0;
    if (started && !e->process)
        become_server(words, memory, ends[1], own_input);
    if (!started)
        lmx_error_set(error, "cannot start the program: %s", strerror(errno));
    e->socket = ends[0];
    close(ends[1]);
    close(own_input);
    return started;
}

static cpu_set_t allowed;
static int first_core;

int explorer_cores(void)
{
    if (!CPU_COUNT(&allowed) && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        first_core = sched_getcpu();
    return CPU_COUNT(&allowed) ? CPU_COUNT(&allowed) : 1;
}

/* Cores count from the one that lmx is on, so that two lmx commands at once may get different
 * ones. */
void explorer_keep_to_core(int which)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    explorer_cores();
    for (size_t i = 0; i < CPU_SETSIZE && which >= 0; i++) {
        size_t core = ((size_t)first_core + i) % CPU_SETSIZE;
        if (CPU_ISSET(core, &allowed) && which-- == 0)
            CPU_SET(core, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
}
#endif

static bool hear(explorer *e, bool (*meanwhile)(explorer *), lmx_error *error)
{
    do {
        if (meanwhile && !meanwhile(e))
            return lmx_fail(error, "interrupted");
    } while (poll(&(struct pollfd){e->socket, POLLIN}, 1, 100) <= 0);
    return read(e->socket, &(char){0}, 1) == 1 ||
           lmx_fail(
               error,
               e->is_ready
                   ? "the process that runs the program has ended"
                   : "nothing was explored: this is no C, C++ or Python "
                     "program that starts with this "
                     "MPI as a shared library, or it has crashed while it started. Try lmx record");
}

bool explorer_run(explorer *e, bool (*meanwhile)(explorer *), lmx_error *error)
{
    if (!e->is_ready && !(e->is_ready = hear(e, meanwhile, error)))
        return false;
    send(e->socket, "", 1, MSG_NOSIGNAL);
    return hear(e, meanwhile, error);
}

void explorer_close(explorer *e)
{
    if (e->process > 0) {
        kill(-e->process, SIGKILL);
        kill(e->process, SIGKILL);
        waitpid(e->process, NULL, 0);
        close(e->socket);
    }
    if (e->shared)
        shmdt(e->shared);
    *e = (explorer){0};
}
