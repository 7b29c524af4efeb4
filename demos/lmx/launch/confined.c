#include "launch/confined.h"

#include "launch/child.h"
#include "mpi/transport/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20 };

static void limit(int resource, rlim_t most)
{
    setrlimit(resource, &(struct rlimit){most, most});
}

static void become(const char *const *words, const confinement *limits)
{
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(open(limits->output, O_WRONLY | O_CREAT | O_TRUNC, 0666), STDOUT_FILENO);
    dup2(open(limits->errors, O_WRONLY | O_CREAT | O_TRUNC, 0666), STDERR_FILENO);
    limit(RLIMIT_AS, limits->bytes);
    limit(RLIMIT_FSIZE, LARGEST_FILE);
    limit(RLIMIT_CORE, 0);
    signal(SIGXFSZ, SIG_IGN); /* a chatty printf is no failure */
    execvp(words[0], (char **)words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(CONFINED_NOT_STARTED);
}

int run_confined(const char *const *words, const confinement *limits)
{
    lmx_error error;
    int child = child_fork(&error);
    if (child < 0)
        return CONFINED_NOT_STARTED;
    if (child == 0)
        become(words, limits);
    setpgid(child, child);
    lmx_nanoseconds deadline = lmx_now() + (lmx_nanoseconds)(limits->seconds * LMX_SECOND);
    while (!child_has_ended() && !child_was_interrupted() && lmx_now() < deadline)
        lmx_sleep(LMX_MILLISECOND);
    bool has_ended = child_has_ended();
    kill(-child, SIGKILL);
    int status = child_wait();
    return has_ended ? status : CONFINED_TOO_SLOW;
}
