/* Takes the process over before the program's first constructor. It starts the real MPI once,
 * alone, and then forks the ranks of each run that lmx asks for. */
#include "recorder/process/next.h"

#include "base/memory.h"
#include "explore/ending.h"
#include "explore/mpi/session.h"
#include "explore/system/names.h"
#include "explore/system/python.h"
#include "explore/system/spins.h"
#include "explore/system/threads.h"
#include "explore/world/delays.h"
#include "explore/world/network.h"
#include "mpi/transport/job.h"
#include "recorder/process/elf.h"
#include "recorder/process/linkage.h"
#include "recorder/process/sites.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOKS_A_SECOND = 10, BLOCKED_SECONDS = 2, COMPUTING_SECONDS = 10, RUN_SECONDS = 60 };
enum { LARGEST_FILE = 256 << 20, USED_STACK = 256 << 10 };

static struct {
    int socket, input, nothing;
} file;

static sigset_t usual_mask;

static void give_up(const char *doing)
{
    fprintf(stderr, "lmx: cannot %s: %s\n", doing, strerror(errno));
    _exit(1);
}

static void die_with(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
}

/* ---- Watching a run ---- */

typedef struct {
    int64_t calls, turns;
    int blocked_looks;
    lmx_nanoseconds computed[EXPLORE_MOST_RANKS], computing, total;
} watch;

/* The number of the system call that the thread waits in, or -1. */
static long blocking_call(const thread *t)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task/%d/syscall", world->ranks[t->rank].process, t->id);
    int in = open(text, O_RDONLY);
    ssize_t length = read(in, text, sizeof text - 1);
    close(in);
    text[length > 0 ? length : 0] = '\0';
    return text[0] >= '0' && text[0] <= '9' ? strtol(text, NULL, 10) : -1;
}

/* Limits are on the processor's time, so that a busy machine changes no verdict. */
static void look(watch *w)
{
    const thread *t = world->running;
    bool has_called = w->calls != world->calls;
    clockid_t clock;
    w->calls = world->calls;
    w->computing = has_called ? 0 : w->computing;
    for (int rank = 0; rank < plan->size; rank++) {
        if (world->ranks[rank].has_ended || clock_getcpuclockid(world->ranks[rank].process, &clock))
            continue;
        lmx_nanoseconds more = lmx_read_clock(clock) - w->computed[rank];
        w->computed[rank] += more;
        w->total += more;
        w->computing += has_called ? 0 : more;
    }
    /* A thread also waits in the kernel for its turn to run. So it counts as blocked only if no
     * turn has been taken since the last look. */
    long call = t && !has_called && w->turns == world->turns ? blocking_call(t) : -1;
    w->turns = world->turns;
    w->blocked_looks = call < 0 ? 0 : w->blocked_looks + 1;
    if (w->blocked_looks >= BLOCKED_SECONDS * LOOKS_A_SECOND)
        world_end_with(TAPE_DOUBT,
                       "P%d waits in the kernel (system call %ld%s), which lmx explore does not "
                       "model; use lmx record for it",
                       t->rank, call,
                       call == SYS_read    ? ", read"
                       : call == SYS_futex ? ", futex"
                                           : "");
    else if (t && w->computing > COMPUTING_SECONDS * LMX_SECOND)
        world_end_with(TAPE_LIMIT,
                       "P%d has computed for %d s with no call, which is the limit; if it is "
                       "waiting, put a sleep in its loop",
                       t->rank, COMPUTING_SECONDS);
    else if (w->total > RUN_SECONDS * LMX_SECOND)
        world_end_with(TAPE_LIMIT, "one run has computed for %d s, which is the limit",
                       RUN_SECONDS);
}

static void reap(void)
{
    int status;
    for (pid_t process; (process = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int rank = 0; rank < plan->size; rank++)
            if (world->ranks[rank].process == process)
                ending_of_rank(rank, status);
}

/* Leaves the ranks of a run that hangs as they are, for a debugger to look at. */
static void offer_to_debugger(void)
{
    outcome->stopped_thread = world->threads[plan->stop_rank].id;
    for (;;)
        pause();
}

static void supervise(void)
{
    sigset_t child;
    watch w = {0};
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (schedule_next(); !world->is_over || outcome->stopped_thread; reap())
        if (NEXT(sigtimedwait)(&child, NULL, &(struct timespec){0, LMX_SECOND / LOOKS_A_SECOND}) <
                0 &&
            !outcome->stopped_thread)
            look(&w);
    if (plan->stops && world->is_stuck)
        offer_to_debugger();
    for (int rank = 0; rank < plan->size; rank++)
        if (!world->ranks[rank].has_ended)
            kill(world->ranks[rank].process, SIGKILL);
    for (int rank = 0; rank < plan->size; rank++)
        if (!world->ranks[rank].has_ended)
            waitpid(world->ranks[rank].process, NULL, 0);
    outcome->has_read_input = lseek(file.input, 0, SEEK_CUR) > 0;
    ending_describe();
}

/* ---- Starting one ---- */

static void on_fault(int number)
{
    signal(number, SIG_DFL);
    self.inside = true;
    /* NOLINTBEGIN(bugprone-signal-handler): the process ends either way */
    world_note_errno();
    if (plan->stops)
        world_await_debugger();
    else
        world->crash_site = site_here();
    /* NOLINTEND(bugprone-signal-handler) */
    raise(number);
}

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static void become_rank(int rank, pid_t server)
{
    die_with(server);
    close(file.socket);
    dup2(rank ? file.nothing : file.input, STDIN_FILENO);
    for (int out = STDOUT_FILENO; !plan->shows_output && out <= STDERR_FILENO; out++)
        dup2(file.nothing, out);
    for (int i = 0; i < LMX_LENGTH(faults); i++)
        signal(faults[i], on_fault);
    if (plan->stops)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigprocmask(SIG_SETMASK, &usual_mask, NULL);
    recording = true;
    sites_wanted = plan->notes_sites ? SITES_WITH_CALLERS : NO_SITES;
    writer_header = world_header(rank);
    threads_begin(&world->threads[rank], "its start");
    if (dlsym(RTLD_DEFAULT, "__tsan_init")) /* it has its own threads and locks */
        world_refuse("ThreadSanitizer");
}

/* Returns in each rank, and never in the server. */
static void serve(void)
{
    pid_t server = getpid();
    for (char byte = 0; write(file.socket, &byte, 1) == 1 && read(file.socket, &byte, 1) == 1;) {
        names_reset();
        world_reset();
        network_reset();
        delays_prepare();
        lseek(file.input, 0, SEEK_SET);
        for (int rank = 0; rank < plan->size; rank++) {
            pid_t process = NEXT(fork)();
            if (process < 0)
                give_up("start a rank");
            if (!process) {
                become_rank(rank, server);
                return;
            }
            world->ranks[rank].process = process;
        }
        supervise();
    }
    _exit(0);
}

static void prepare(const char *files)
{
    sigset_t child;
    int memory;
    /* NOLINTNEXTLINE(cert-err34-c): lmx wrote it */
    if (sscanf(files, "%d %d %d", &memory, &file.socket, &file.input) != 3)
        give_up("read " EXPLORE_VARIABLE);
    die_with(getppid());
    mallopt(M_ARENA_MAX, 1);
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &usual_mask);
    setvbuf(stdout, NULL, _IOLBF, 0);
    linkage_keep_streams_in_step();
    sites_prepare();
    /* This comes first, so that it has the same address every time: what MPI maps may differ in
     * size from one start to the next. */
    if (!world_open(memory))
        give_up("map the memory for a run");
    session_prepare();
    if ((file.nothing = open("/dev/null", O_RDWR)) < 0 || !names_prepare() || !spins_prepare())
        give_up("prepare the runs");
    threads_prepare();
    for (int i = 0; i < LMX_LENGTH(faults); i++)
        signal(faults[i], SIG_DFL); /* MPI's handlers would print a stack at each crash */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    next_find_all();
}

/* Fills the stack with the same bytes in every run, so that a variable which the program forgets to
 * set has the same value in a replay. */
__attribute__((noinline)) static void clear_stack(void)
{
    char used[USED_STACK];
    explicit_bzero(used, sizeof used);
}

typedef int main_function(int, char **, char **);
typedef void hook(void);

/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORTED int __libc_start_main(main_function *program, int argc, char **argv, hook *init,
                               hook *fini, hook *unload, void *stack);

/* Wraps the C library's start of a program. A shell or `env` that only starts the user's program is
 * left alone. */
int __libc_start_main(main_function *program, int argc, char **argv, hook *init, hook *fini,
                      hook *unload, void *stack)
{
    const char *files = lmx_environment(EXPLORE_VARIABLE);
    if (files && (python_is_here() || elf_others_need("libmpi"))) {
        prepare(files);
        clear_stack();
        serve();
        unload = NULL; /* the destructors of MPI's libraries are for the server */
    }
    return NEXT(__libc_start_main)(program, argc, argv, init, fini, unload, stack);
}
/* NOLINTEND(bugprone-reserved-identifier) */
