/* Calls of the C library that reach outside a run, or would order its ranks unseen. refused.sh does
 * the same for MPI's. */
#include "recorder/process/next.h"

#include "explore/system/refused.h"
#include "explore/world/schedule.h"
#include "mpi/transport/shared_memory.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

/* None has more than six arguments, and all are whole words. The name is given apart, since the
 * headers declare it otherwise. */
typedef long any_call(long, long, long, long, long, long);

#define REFUSED_IF(name, condition, words)                                                         \
    EXPORTED any_call refused_##name __asm__(#name);                                               \
    long refused_##name(long a, long b, long c, long d, long e, long f)                            \
    {                                                                                              \
        if (is_scheduled() && (condition))                                                         \
            world_refuse(words);                                                                   \
        return (__extension__(any_call *) dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);              \
    }
#define REFUSED(name) REFUSED_IF(name, true, #name)
/* These read the real folders, and so would miss what the run has changed. */
#define LISTS(name) REFUSED_IF(name, world->files, #name " after a change to a file")

/* clang-format off */
REFUSED(system) REFUSED(popen) REFUSED(posix_spawn) REFUSED(posix_spawnp) REFUSED(fork) REFUSED(daemon)
REFUSED(execve) REFUSED(execv) REFUSED(execvp) REFUSED(execvpe) REFUSED(fexecve)
REFUSED(alarm) REFUSED(ualarm) REFUSED(setitimer) REFUSED(timer_create) REFUSED(timerfd_create)
REFUSED(sigwait) REFUSED(sigwaitinfo) REFUSED(sigtimedwait) REFUSED(sigsuspend) REFUSED(pthread_kill) REFUSED(tgkill)
REFUSED(connect) REFUSED(sendto) REFUSED(epoll_wait) REFUSED(ppoll) REFUSED(pselect)
REFUSED(shm_open) REFUSED(sem_open) REFUSED(mq_open) REFUSED(shmget) REFUSED(semget) REFUSED(msgget)
REFUSED(flock) REFUSED(lockf) REFUSED(lockf64)
REFUSED(mkfifo) REFUSED(mkfifoat) REFUSED(mknod) REFUSED(mknodat) REFUSED(link) REFUSED(linkat) REFUSED(symlink) REFUSED(symlinkat)
REFUSED(chown) REFUSED(lchown) REFUSED(fchown) REFUSED(fchownat) REFUSED(lchmod) REFUSED(lutimes) REFUSED(futimes) REFUSED(futimesat)
REFUSED(setxattr) REFUSED(lsetxattr) REFUSED(fsetxattr) REFUSED(removexattr) REFUSED(lremovexattr) REFUSED(fremovexattr)
LISTS(scandir) LISTS(scandir64) LISTS(scandirat) LISTS(scandirat64) LISTS(glob) LISTS(glob64) LISTS(seekdir)
LISTS(ftw) LISTS(ftw64) LISTS(nftw) LISTS(nftw64) LISTS(fts_open) LISTS(fts64_open) LISTS(readdir_r) LISTS(readdir64_r)
REFUSED(GOMP_parallel)
    /* clang-format on */

    static int control(int file, int command, va_list rest)
{
    if (is_scheduled() && (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                           command == F_OFD_SETLKW))
        world_refuse("a lock on a file");
    return NEXT(fcntl)(file, command, va_arg(rest, long));
}

/* libmutex binds a socket to hand a file from rank to rank. That is allowed, since it does so at a
 * point where no rank can block on the socket. */
EXPORTED int refused_bind(int file, const struct sockaddr_un *address,
                          socklen_t size) __asm__("bind");

int refused_bind(int file, const struct sockaddr_un *address, socklen_t size)
{
    bool is_libmutex =
        size == sizeof *address && address->sun_family == AF_UNIX &&
        memcmp(address->sun_path, "\0" LMX_SOCKET_PREFIX, sizeof LMX_SOCKET_PREFIX) == 0;
    if (is_scheduled() && !is_libmutex)
        world_refuse("bind");
    return (int)(__extension__(any_call *) dlsym(RTLD_NEXT, "bind"))(file, (long)address, size, 0,
                                                                     0, 0);
}

#define CONTROLS(name)                                                                             \
    EXPORTED int name(int file, int command, ...)                                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        int result = control(file, command, rest);                                                 \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

CONTROLS(fcntl)
CONTROLS(fcntl64)

/* Its child would use the caller's stack, so it cannot be passed on. */
EXPORTED int refused_vfork(void) __asm__("vfork");

int refused_vfork(void)
{
    return (int)refused_fork(0, 0, 0, 0, 0, 0);
}

void refuse_system_call(long number)
{
    /* clang-format off */
    static const long on_files[] = {
        SYS_openat, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_truncate,
        SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
        SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
#ifdef SYS_openat2
        SYS_openat2,
#endif
#ifdef SYS_renameat
        SYS_renameat,
#endif
#ifdef SYS_open /* newer processors have none of these */
        SYS_open, SYS_creat, SYS_mkdir, SYS_mknod, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link, SYS_symlink,
        SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
#endif
    };
    /* clang-format on */
    for (size_t i = 0; i < sizeof on_files / sizeof *on_files; i++)
        if (number == on_files[i])
            world_refuse("syscall on a file");
    if (number == SYS_tgkill)
        world_refuse("tgkill");
}
