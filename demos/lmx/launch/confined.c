#include "launch/confined.h"

#include "launch/child.h"
#include "mpi/transport/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20, MOST_THREADS = 4000, LOOKS_A_SECOND = 5 };
enum { SECTOR = 512, LEAST_A_FILE = 4096, OPEN_FOLDERS = 16 };

extern char **environ;

static void limit(int resource, rlim_t most)
{
    setrlimit(resource, &(struct rlimit){most, most});
}

/* Drops most of the environment, which may hold secrets, and would make one grading differ from the
 * next. */
static void keep_only_what_tools_need(void)
{
    static const char *const needed[] = {"PATH=*",  "*LIBRARY_PATH=*", "*CPATH=*", "TMPDIR=*",
                                         "OMPI_C*", "MPICH_C*",        "OPAL_*",   "PYTHON=*"};
    word_list kept = {0};
    for (char **setting = environ; *setting; setting++)
        for (int i = 0; i < LMX_LENGTH(needed); i++)
            if (fnmatch(needed[i], *setting, 0) == 0)
                LMX_PUSH(kept, *setting);
    LMX_PUSH(kept, "LC_ALL=C.UTF-8");
    LMX_PUSH(kept, NULL);
    environ = (char **)kept.at;
}

static void become(const char *const *words, const confinement *limits)
{
    word_list all = limits->walls;
    do
        LMX_PUSH(all, *words);
    while (*words++);
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(limits->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), STDOUT_FILENO);
    dup2(open(limits->errors, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), STDERR_FILENO);
    for (int file = STDERR_FILENO + 1; file < FD_SETSIZE; file++)
        close(file);
    limit(RLIMIT_DATA, limits->bytes);
    limit(RLIMIT_FSIZE, LARGEST_FILE);
    limit(RLIMIT_CORE, 0);
    signal(SIGXFSZ, SIG_IGN); /* a chatty printf is no failure */
    keep_only_what_tools_need();
    if (chdir(limits->folder) == 0)
        execvp(all.at[0], (char **)all.at);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", all.at[0], strerror(errno));
    _exit(CONFINED_NOT_STARTED);
}

typedef struct {
    long ticks;
    int threads;
    long innermost; /* a process, which is within the walls if any is */
    bool is_busy;
} usage;

/* What follows the name in a "stat" file of /proc. */
static const char *read_stat(const char *folder, char *line, int room)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stat", folder);
    FILE *in = fopen(path, "r");
    line[in ? fread(line, 1, (size_t)room - 1, in) : 0] = '\0';
    if (in)
        fclose(in);
    return strrchr(line, ')') ? strrchr(line, ')') + 2 : "";
}

static void add_usage(long process, usage *used)
{
    enum { FIRST_TIME = 11, TIMES = 4 }; /* its own and its children's, as user and in the kernel */
    char path[PATH_MAX], line[1000];
    glob_t threads = {0};
    used->innermost = process;
    snprintf(path, sizeof path, "/proc/%ld", process);
    const char *field = read_stat(path, line, sizeof line);
    for (int i = 1; i < FIRST_TIME + TIMES && (field = strchr(field, ' ')); i++)
        used->ticks += (field++, i >= FIRST_TIME) ? strtol(field, NULL, 10) : 0;
    snprintf(path, sizeof path, "/proc/%ld/task/*", process);
    glob(path, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && used->threads++ < MOST_THREADS; i++) {
        used->is_busy |= strspn(read_stat(threads.gl_pathv[i], line, sizeof line), "RD") > 0;
        snprintf(path, sizeof path, "%s/children", threads.gl_pathv[i]);
        FILE *in = fopen(path, "r");
        while (in && fscanf(in, "%20s", line) == 1)
            add_usage(strtol(line, NULL, 10), used);
        if (in)
            fclose(in);
    }
    globfree(&threads);
}

static uint64_t stored;

static int add_file(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    stored += LEAST_A_FILE + (type == FTW_NS ? 0 : (uint64_t)facts->st_blocks * SECTOR);
    return stored > (uint64_t)CONFINED_MOST_MEBIBYTES << 20;
}

/* The walls give a process folders of its own, which are kept in memory. */
static void add_own_folder(long process, const char *folder)
{
    char path[PATH_MAX];
    struct stat inside, outside;
    struct statvfs facts;
    snprintf(path, sizeof path, "/proc/%ld/root%s", process, folder);
    if (stat(path, &inside) == 0 && stat(folder, &outside) == 0 &&
        inside.st_dev != outside.st_dev && statvfs(path, &facts) == 0)
        stored += (facts.f_blocks - facts.f_bfree) * facts.f_frsize +
                  (facts.f_files - facts.f_ffree) * LEAST_A_FILE;
}

/* `process` is 0 if none runs. */
static bool stores_too_much(const confinement *limits, long process)
{
    const word_list *walls = &limits->walls;
    stored = 0;
    for (size_t i = 0; process && i + 1 < walls->count; i++)
        if (i == 0 || strcmp(walls->at[i], "--tmpfs") == 0 || strcmp(walls->at[i], "--dev") == 0)
            add_own_folder(process, i ? walls->at[i + 1] : "/");
    return nftw(limits->folder, add_file, OPEN_FOLDERS, FTW_PHYS) > 0;
}

/* Returns the limit that it has passed, or 0. Its time is what the processes compute, and the time
 * in which they all sleep. */
static int wait_within(int child, const confinement *limits)
{
    double asleep = 0;
    for (lmx_nanoseconds next = lmx_now(); !child_has_ended() && !child_was_interrupted();) {
        lmx_sleep(2 * LMX_MILLISECOND);
        if (lmx_now() < next + LMX_SECOND / LOOKS_A_SECOND)
            continue;
        usage used = {0};
        next = lmx_now();
        add_usage(child, &used);
        asleep += used.is_busy ? 0 : 1.0 / LOOKS_A_SECOND;
        if (stores_too_much(limits, used.innermost))
            return CONFINED_TOO_BIG;
        if (used.threads > MOST_THREADS ||
            asleep + (double)used.ticks / (double)sysconf(_SC_CLK_TCK) > limits->seconds)
            return CONFINED_TOO_SLOW;
    }
    return 0;
}

int run_confined(const char *const *words, const confinement *limits)
{
    lmx_error error;
    if (stores_too_much(limits, 0))
        return CONFINED_TOO_BIG;
    int child = child_fork(&error);
    if (child < 0)
        return CONFINED_NOT_STARTED;
    if (child == 0)
        become(words, limits);
    setpgid(child, child);
    int passed = wait_within(child, limits);
    kill(-child, SIGKILL);
    int status = child_wait();
    /* A quick writer must not get away between two looks, or grades would depend on the load. */
    return stores_too_much(limits, 0) ? CONFINED_TOO_BIG : passed ? passed : status;
}
