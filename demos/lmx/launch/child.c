#include "launch/child.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { KILLED = 128, OPEN_FOLDERS = 16 };

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction usual[LMX_LENGTH(endings)];
static volatile sig_atomic_t child, caught, stopped;
static bool is_catching;
static char folder[PATH_MAX]; /* the child's own, or empty */

/* Ctrl-C has reached the child already, and a second signal makes mpirun skip its cleaning up. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    if (!caught && !stopped && child > 0 && (number != SIGINT || info->si_code == SI_USER))
        kill(child, SIGTERM);
    caught = number;
}

static void catch_endings(int flags)
{
    for (int i = 0; i < LMX_LENGTH(endings); i++)
        if (sigaction(endings[i], NULL, &usual[i]) == 0 && usual[i].sa_handler != SIG_IGN)
            sigaction(endings[i],
                      &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | flags},
                      NULL);
    is_catching = true;
}

void child_put_off_ending(void)
{
    catch_endings(0);
}

void child_allow_ending(void)
{
    for (int i = 0; is_catching && i < LMX_LENGTH(endings); i++)
        sigaction(endings[i], &usual[i], NULL);
    is_catching = false;
    if (caught && !stopped)
        raise(caught);
    stopped = false;
}

int child_fork(lmx_error *error)
{
    fflush(NULL);
    child = fork();
    if (child < 0)
        lmx_error_set(error, "%s", strerror(errno));
#ifdef __linux__
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
    if (child > 0)
        catch_endings(SA_RESTART);
    return child;
}

int child_fork_helper(void)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t helper = fork();
#ifdef __linux__
    if (helper == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
#endif
    if (helper == 0)
        child_allow_ending();
    return helper;
}

/* If that fails the child does without, and has its own words for a folder that it cannot use. */
static void make_folder(const char *variable)
{
    const char *parent = getenv(variable);
    parent = parent && *parent ? parent : getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/lmx.XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        *folder = '\0';
}

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    remove(path);
    return 0;
}

static void remove_folder(void)
{
    if (*folder)
        nftw(folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    *folder = '\0';
}

bool child_start(const char *const *words, int input, int output, const char *scratch,
                 lmx_error *error)
{
    int news[2], failure = 0;
    if (pipe(news) != 0)
        return lmx_fail(error, "%s", strerror(errno));
    if (scratch)
        make_folder(scratch);
    if (child_fork(error) == 0) {
        if (*folder)
            setenv(scratch, folder, 1);
        close(news[0]);
        fcntl(news[1], F_SETFD, FD_CLOEXEC);
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        execvp(words[0], (char **)words);
        failure = errno;
        _exit(write(news[1], &failure, sizeof failure) > 0);
    }
    close(news[1]);
    if (child < 0)
        remove_folder();
    if (child > 0 && read(news[0], &failure, sizeof failure) > 0) {
        child_wait();
        lmx_error_set(error, "%s", strerror(failure));
    }
    close(news[0]);
    return child >= 0 && !failure;
}

bool child_has_ended(void)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

bool child_was_interrupted(void)
{
    return caught;
}

void child_stop(void)
{
    if (!caught)
        kill(child, SIGTERM);
    stopped = true;
}

int child_wait(void)
{
    int status = 0;
    waitpid(child, &status, 0);
    child = 0;
    remove_folder();
    child_allow_ending();
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
}
