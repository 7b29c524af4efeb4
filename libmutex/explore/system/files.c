/* The calls that open, look at or change a file. They use the run's own names, and never change a
 * real file. refused.c has the calls that could, and are not modelled. */
#include "recorder/process/next.h"

#include "explore/system/names.h"
#include "explore/world/delays.h"
#include "explore/world/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

enum { RANDOM_BYTES = 4096 };

/* ---- Opening ---- */

static const char *random_file(path_name *room)
{
    static int file;
    char bytes[RANDOM_BYTES];
    if (file)
        close(file);
    file = memfd_create("random", 0);
    if (getrandom(bytes, sizeof bytes, 0) < 0 || NEXT(write)(file, bytes, sizeof bytes) < 0)
        return "";
    snprintf(room->text, PATH_MAX, "/proc/self/fd/%d", file);
    return room->text;
}

/* Standard input, output or error. */
static bool is_stream(const char *path)
{
    return fnmatch("/dev/std*", path, 0) == 0 || fnmatch("/dev/fd/[012]", path, 0) == 0 ||
           fnmatch("/proc/self/fd/[012]", path, 0) == 0;
}

/* The path to use in a call that only looks. It is "" if the run has nothing there. */
static const char *seen(int folder, const char *path, bool follows_link, place *p)
{
    p->name = NULL;
    if (!is_scheduled() || !world->files || !path || !*path || is_stream(path))
        return path;
    if (!names_find(folder, path, follows_link, p) ||
        (p->name && !names_find_to_change(folder, path, follows_link, p))) {
        p->name = NULL;
        return "";
    }
    return names_real_path(p);
}

/* The path to open in place of this one, or NULL with errno. `flags` may change too. */
static const char *redirect(int folder, const char *path, int *flags, mode_t mode, place *p)
{
    bool writes = (*flags & O_ACCMODE) != O_RDONLY || *flags & O_TRUNC,
         is_new = *flags & O_CREAT && *flags & O_EXCL,
         follows_link = !(*flags & O_NOFOLLOW) && !is_new;
    if (!is_scheduled() || !path || is_stream(path) || strcmp(path, "/dev/null") == 0)
        return path;
    if (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0)
        return random_file(&p->whole);
    if ((*flags & O_TMPFILE) == O_TMPFILE) /* it has no name, so any folder will do */
        return P_tmpdir;
    if (!writes && !(*flags & O_CREAT)) {
        path = seen(folder, path, follows_link, p);
    } else {
        if (!names_find_to_change(folder, path, follows_link, p))
            return NULL;
        if (p->mode && (is_new || S_ISDIR(p->mode)))
            return names_fail(is_new ? EEXIST : EISDIR), NULL;
        if (S_ISLNK(p->mode) && follows_link)
            world_refuse("a link to a file that is not there, to write");
        if (!p->mode && *flags & O_CREAT)
            names_create(p, S_IFREG | mode, false);
        else if (!p->name && S_ISREG(p->mode) && writes) {
            if (NEXT(access)(p->whole.text, W_OK) != 0)
                return NULL;
            names_create(p, p->mode, !(*flags & O_TRUNC));
        }
        path = names_real_path(p);
    }
    if (p->name)
        *flags &= ~(O_EXCL | O_NOFOLLOW | (S_ISDIR(p->mode) ? O_DIRECTORY : 0));
    return path;
}

static int open_at(int folder, const char *path, int flags, va_list rest)
{
    place p;
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    const char *real = redirect(folder, path, &flags, mode, &p);
    return real || !path ? NEXT(openat)(folder, real, flags, mode) : -1;
}

#define OPENS(name, parameters, folder)                                                            \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int file = open_at(folder, path, flags, rest);                                             \
        va_end(rest);                                                                              \
        return file;                                                                               \
    }

/* A file that was opened only to read is still the real one. A copy has no name. */
static bool is_real(int file)
{
    struct stat facts;
    return names_real_stat(file, "", &facts, AT_EMPTY_PATH) == 0 && facts.st_nlink;
}

static FILE *open_stream(const char *path, const char *mode, FILE *stream)
{
    place p;
    char plain[16], link[32];
    int given = *mode == 'r' ? (strchr(mode, '+') ? O_RDWR : O_RDONLY)
                             : O_WRONLY | O_CREAT | (*mode == 'w' ? O_TRUNC : 0) |
                                   (strchr(mode, 'x') ? O_EXCL : 0),
        flags = given;
    /* With no path, freopen opens the stream's own file again, and that may be a real one. */
    if (!path && stream && is_scheduled() && fileno(stream) > STDERR_FILENO &&
        is_real(fileno(stream))) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(stream));
        path = link;
    }
    const char *real = redirect(AT_FDCWD, path, &flags, 0666, &p);
    if (path && !real)
        return NULL;
    if (flags != given) {
        snprintf(plain, sizeof plain, "%.*s", (int)strcspn(mode, "x"), mode);
        mode = plain;
    }
    return stream ? NEXT(freopen)(real, mode, stream) : NEXT(fopen)(real, mode);
}

/* For mkstemp and its like, and with O_DIRECTORY for mkdtemp. */
static int make_unique(char *pattern, int suffix, int flags)
{
    static const char blank[] = "XXXXXX";
    int start = (int)(strlen(pattern) - strlen(blank)) - suffix, result;
    if (start < 0 || suffix < 0 || strncmp(pattern + start, blank, strlen(blank)) != 0)
        return names_fail(EINVAL);
    do {
        for (size_t i = 0; i < strlen(blank); i++)
            pattern[(size_t)start + i] = (char)('a' + choice_below('z' - 'a' + 1));
        result = flags & O_DIRECTORY
                     ? mkdir(pattern, 0700)
                     : open(pattern, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (result < 0 && errno == EEXIST);
    return result;
}

/* ---- Looking ---- */

static bool is_own_folder(dev_t device, ino_t inode)
{
    return is_scheduled() && names_folder_with(device, inode);
}

static int stat_at(int folder, const char *path, void *result, int flags)
{
    place p;
    struct stat *facts = result;
    const char *real = seen(folder, path, !(flags & AT_SYMLINK_NOFOLLOW), &p);
    if (names_real_stat(folder, real, facts,
                        p.name         ? 0
                        : real == path ? flags
                                       : flags & ~AT_EMPTY_PATH) != 0)
        return -1;
    if (is_own_folder(facts->st_dev, facts->st_ino))
        facts->st_mode ^= S_IFREG ^ S_IFDIR;
    return 0;
}

static int stat_fully(int folder, const char *path, int flags, unsigned mask, struct statx *facts)
{
    place p;
    const char *real = seen(folder, path, !(flags & AT_SYMLINK_NOFOLLOW), &p);
    if (NEXT(statx)(folder, real,
                    p.name         ? 0
                    : real == path ? flags
                                   : flags & ~AT_EMPTY_PATH,
                    mask, facts) != 0)
        return -1;
    if (is_own_folder(makedev(facts->stx_dev_major, facts->stx_dev_minor), facts->stx_ino))
        facts->stx_mode ^= S_IFREG ^ S_IFDIR;
    return 0;
}

static int stat_open(int file, void *facts)
{
    return file < 0 ? names_fail(EBADF) : stat_at(file, "", facts, AT_EMPTY_PATH);
}

static char *whole_path(const char *path, char *room)
{
    place p;
    if (!world->files || !path)
        return NEXT(realpath)(path, room);
    if (!names_find(AT_FDCWD, path, true, &p))
        return NULL;
    if (!p.mode || S_ISLNK(p.mode))
        return names_fail(ENOENT), NULL;
    return room ? memcpy(room, p.whole.text, strlen(p.whole.text) + 1) : strdup(p.whole.text);
}

/* ---- Changing ---- */

static int move_name(int old_folder, const char *old, int new_folder, const char *new,
                     unsigned flags)
{
    place from, to;
    if (!names_find_to_change(old_folder, old, false, &from) ||
        !names_find(new_folder, new, false, &to))
        return -1;
    if (!from.mode)
        return names_fail(ENOENT);
    if (!S_ISREG(from.mode) || flags & ~(unsigned)RENAME_NOREPLACE)
        world_refuse(flags ? "renameat2" : "the renaming of a folder or a special file");
    if (to.mode && (flags || S_ISDIR(to.mode)))
        return names_fail(flags ? EEXIST : EISDIR);
    if (strcmp(from.whole.text, to.whole.text) != 0)
        names_move(&from, &to);
    return 0;
}

/* The path of a copy whose mode or times may be changed, or "" if nothing is there. */
static const char *owned(int folder, const char *path, int flags, place *p)
{
    if (!names_find_to_change(folder, path, !(flags & AT_SYMLINK_NOFOLLOW), p) || !p->mode)
        return "";
    if (!p->name && !S_ISREG(p->mode))
        world_refuse("a change of the mode or times of a folder or a special file");
    if (!p->name)
        names_create(p, p->mode, true);
    return names_real_path(p);
}

/* The same for an open file. */
static int owned_file(int file, const char *call)
{
    if (is_real(file))
        world_refuse(call);
    return file;
}

static int cut(const char *path, off_t size)
{
    place p;
    const char *real = redirect(AT_FDCWD, path, &(int){O_WRONLY}, 0, &p);
    return real ? NEXT(truncate)(real, size) : -1;
}

#define SEEN(folder, path) seen(folder, path, true, &(place){0})
#define OWNED(folder, path, flags) owned(folder, path, flags, &(place){0})
/* The C library has a call for large files beside each of these. With 64 bits they are the same. */
#define BOTH(type, name, parameters, arguments, scheduled)                                         \
    SCHEDULED(type, name, parameters, arguments, scheduled)                                        \
    SCHEDULED(type, name##64, parameters, arguments, scheduled)
/* Programs that were built for glibc before 2.33 use the second form. */
#define STATS(name, old_name, call, ...)                                                           \
    int __##old_name(int version, __VA_ARGS__);                                                    \
    EXPORTED int name(__VA_ARGS__)                                                                 \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    EXPORTED int __##old_name(int version, __VA_ARGS__)                                            \
    {                                                                                              \
        return call;                                                                               \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier) */
/* clang-format off */
OPENS(open, (const char *path, int flags, ...), AT_FDCWD)
OPENS(open64, (const char *path, int flags, ...), AT_FDCWD)
OPENS(openat, (int folder, const char *path, int flags, ...), folder)
OPENS(openat64, (int folder, const char *path, int flags, ...), folder)
int __open_2(const char *path, int flags), __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags), __openat64_2(int folder, const char *path, int flags);
EXPORTED int __open_2(const char *path, int flags) { return open(path, flags, 0); }
EXPORTED int __open64_2(const char *path, int flags) { return open(path, flags, 0); }
EXPORTED int __openat_2(int folder, const char *path, int flags) { return openat(folder, path, flags, 0); }
EXPORTED int __openat64_2(int folder, const char *path, int flags) { return openat(folder, path, flags, 0); }
EXPORTED int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
EXPORTED int creat64(const char *path, mode_t mode) { return creat(path, mode); }
EXPORTED FILE *fopen(const char *path, const char *mode) { return open_stream(path, mode, NULL); }
EXPORTED FILE *fopen64(const char *path, const char *mode) { return open_stream(path, mode, NULL); }
EXPORTED FILE *freopen(const char *path, const char *mode, FILE *stream) { return open_stream(path, mode, stream); }
EXPORTED FILE *freopen64(const char *path, const char *mode, FILE *stream) { return open_stream(path, mode, stream); }
BOTH(int, mkstemp, (char *pattern), (pattern), make_unique(pattern, 0, 0))
BOTH(int, mkstemps, (char *pattern, int suffix), (pattern, suffix), make_unique(pattern, suffix, 0))
BOTH(int, mkostemp, (char *pattern, int flags), (pattern, flags), make_unique(pattern, 0, flags))
BOTH(int, mkostemps, (char *pattern, int suffix, int flags), (pattern, suffix, flags), make_unique(pattern, suffix, flags))
SCHEDULED(char *, mkdtemp, (char *pattern), (pattern), make_unique(pattern, 0, O_DIRECTORY) ? NULL : pattern)

STATS(stat, xstat, stat_at(AT_FDCWD, path, facts, 0), const char *path, struct stat *facts)
STATS(stat64, xstat64, stat_at(AT_FDCWD, path, facts, 0), const char *path, struct stat64 *facts)
STATS(lstat, lxstat, stat_at(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW), const char *path, struct stat *facts)
STATS(lstat64, lxstat64, stat_at(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW), const char *path, struct stat64 *facts)
STATS(fstat, fxstat, stat_open(file, facts), int file, struct stat *facts)
STATS(fstat64, fxstat64, stat_open(file, facts), int file, struct stat64 *facts)
STATS(fstatat, fxstatat, stat_at(folder, path, facts, flags), int folder, const char *path, struct stat *facts, int flags)
STATS(fstatat64, fxstatat64, stat_at(folder, path, facts, flags), int folder, const char *path, struct stat64 *facts, int flags)
SCHEDULED(int, statx, (int folder, const char *path, int flags, unsigned mask, struct statx *facts), (folder, path, flags, mask, facts), stat_fully(folder, path, flags, mask, facts))
SCHEDULED(int, access, (const char *path, int how), (path, how), NEXT(access)(SEEN(AT_FDCWD, path), how))
SCHEDULED(int, faccessat, (int folder, const char *path, int how, int flags), (folder, path, how, flags), NEXT(faccessat)(folder, SEEN(folder, path), how, flags))
SCHEDULED(ssize_t, listxattr, (const char *path, char *list, size_t room), (path, list, room), NEXT(listxattr)(SEEN(AT_FDCWD, path), list, room))
SCHEDULED(char *, realpath, (const char *path, char *room), (path, room), whole_path(path, room))
char *__realpath_chk(const char *path, char *room, size_t bytes);
EXPORTED char *__realpath_chk(const char *path, char *room, size_t bytes) { return realpath(path, room); }

BOTH(int, truncate, (const char *path, off_t size), (path, size), cut(path, size))
SCHEDULED(int, rename, (const char *from, const char *to), (from, to), move_name(AT_FDCWD, from, AT_FDCWD, to, 0))
SCHEDULED(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to), move_name(a, from, b, to, 0))
SCHEDULED(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags), (a, from, b, to, flags), move_name(a, from, b, to, flags))
SCHEDULED(int, chmod, (const char *path, mode_t mode), (path, mode), NEXT(chmod)(OWNED(AT_FDCWD, path, 0), mode))
SCHEDULED(int, fchmodat, (int folder, const char *path, mode_t mode, int flags), (folder, path, mode, flags), NEXT(chmod)(OWNED(folder, path, flags), mode))
SCHEDULED(int, fchmod, (int file, mode_t mode), (file, mode), NEXT(fchmod)(owned_file(file, "fchmod on a real file"), mode))
SCHEDULED(int, utime, (const char *path, const struct utimbuf *t), (path, t), NEXT(utime)(OWNED(AT_FDCWD, path, 0), t))
SCHEDULED(int, utimes, (const char *path, const struct timeval t[2]), (path, t), NEXT(utimes)(OWNED(AT_FDCWD, path, 0), t))
SCHEDULED(int, utimensat, (int folder, const char *path, const struct timespec t[2], int flags), (folder, path, t, flags), NEXT(utimensat)(AT_FDCWD, OWNED(folder, path, flags), t, 0))
SCHEDULED(int, futimens, (int file, const struct timespec t[2]), (file, t), NEXT(futimens)(owned_file(file, "futimens on a real file"), t))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier) */
