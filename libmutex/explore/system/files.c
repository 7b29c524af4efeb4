#include "recorder/process/next.h"

#include "explore/system/files.h"
#include "explore/world/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_COPIES = 128,
    MOST_NAMES = 512,
    FIRST_DESCRIPTOR = 256,
    RANDOM_BYTES = 4096,
    GONE = -1
};

struct file_table {
    int names, copies;
    struct name {
        char *path;
        int copy; /* or GONE */
    } name[MOST_NAMES];
};

static int copies[MOST_COPIES];

bool files_prepare(void)
{
    for (int i = 0; i < MOST_COPIES; i++) {
        int file = memfd_create("copy", 0);
        copies[i] = fcntl(file, F_DUPFD, FIRST_DESCRIPTOR);
        if (file < 0 || copies[i] < 0)
            return false;
        close(file);
    }
    return true;
}

void files_reset(void)
{
    for (int used = world->files ? world->files->copies : 0; used > 0;)
        (void)!ftruncate(copies[--used], 0);
}

/* ---- Names ---- */

typedef struct {
    char text[PATH_MAX];
} path_name;

/* Finds a file's whole path. Its folder must exist, but the file need not. */
static bool resolve(int folder, const char *path, path_name *whole)
{
    path_name joined;
    if (folder == AT_FDCWD || *path == '/')
        snprintf(joined.text, PATH_MAX, "%s%s", *path == '/' ? "" : "./", path);
    else
        snprintf(joined.text, PATH_MAX, "/proc/self/fd/%d/%s", folder, path);
    if (realpath(joined.text, whole->text))
        return true;
    char *last = strrchr(joined.text, '/');
    *last = '\0';
    if (!realpath(last == joined.text ? "/" : joined.text, whole->text))
        return false;
    snprintf(whole->text + strlen(whole->text), PATH_MAX - strlen(whole->text), "/%s", last + 1);
    return true;
}

static struct name *find(const path_name *whole)
{
    for (int i = 0; world->files && i < world->files->names; i++)
        if (strcmp(world->files->name[i].path, whole->text) == 0)
            return &world->files->name[i];
    return NULL;
}

static struct name *add_name(const path_name *whole)
{
    struct name *name = find(whole);
    if (!world->files) {
        world->files = world_allocate(sizeof *world->files);
        world->files->names = world->files->copies = 0;
    }
    if (!name && world->files->names == MOST_NAMES)
        world_end_with(TAPE_LIMIT, "a run may change at most %d files", MOST_COPIES);
    if (!name) {
        name = &world->files->name[world->files->names++];
        size_t bytes = strlen(whole->text) + 1;
        *name = (struct name){memcpy(world_allocate(bytes), whole->text, bytes), GONE};
    }
    return name;
}

static void make_copy(struct name *name, const char *original)
{
    if (world->files->copies == MOST_COPIES)
        world_end_with(TAPE_LIMIT, "a run may change at most %d files", MOST_COPIES);
    int in = original ? NEXT(open)(original, O_RDONLY) : -1,
        out = copies[name->copy = world->files->copies++];
    for (lseek(out, 0, SEEK_SET); in >= 0 && sendfile(out, in, NULL, INT_MAX) > 0;)
        continue;
    if (in >= 0)
        close(in);
}

static const char *path_of(const struct name *name, path_name *room)
{
    if (name->copy == GONE)
        return "";
    snprintf(room->text, PATH_MAX, "/proc/self/fd/%d", copies[name->copy]);
    return room->text;
}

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

/* The path to use in place of this one. `flags` are those of open, and may change too. */
static const char *redirect(int folder, const char *path, int *flags, path_name *room)
{
    bool changes = (*flags & O_ACCMODE) != O_RDONLY || *flags & (O_CREAT | O_TRUNC);
    struct stat facts;
    path_name whole;
    if (!is_scheduled() || !path)
        return path;
    if (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0)
        return random_file(room);
    if ((!changes && !world->files) || strncmp(path, "/dev/std", 8) == 0 ||
        !resolve(folder, path, &whole))
        return path;
    struct name *name = find(&whole);
    bool exists = name ? name->copy != GONE : NEXT(stat)(whole.text, &facts) == 0;
    if (!name && (!changes || (exists ? !S_ISREG(facts.st_mode) ||
                                            NEXT(access)(whole.text, W_OK) != 0 || *flags & O_EXCL
                                      : !(*flags & O_CREAT))))
        return path;
    schedule_point(AT_PRINT, "a use of a file");
    name = add_name(&whole);
    if (name->copy != GONE)
        return path_of(name, room);
    if (exists || *flags & O_CREAT)
        make_copy(name, exists && !(*flags & O_TRUNC) ? whole.text : NULL);
    *flags &= ~(O_EXCL | O_NOFOLLOW);
    return path_of(name, room);
}

/* ---- The calls ---- */

static int open_at(int folder, const char *path, int flags, va_list rest)
{
    path_name room;
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    path = redirect(folder, path, &flags, &room);
    return NEXT(openat)(folder, path, path == room.text ? flags & ~O_NOFOLLOW : flags, mode);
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

static FILE *open_stream(const char *path, const char *mode, FILE *stream)
{
    path_name room;
    char plain[16];
    int given = *mode == 'r' ? (strchr(mode, '+') ? O_RDWR : O_RDONLY)
                             : O_WRONLY | O_CREAT | (*mode == 'w' ? O_TRUNC : 0) |
                                   (strchr(mode, 'x') ? O_EXCL : 0),
        flags = given;
    path = redirect(AT_FDCWD, path, &flags, &room);
    if (flags != given) {
        snprintf(plain, sizeof plain, "%.*s", (int)strcspn(mode, "x"), mode);
        mode = plain;
    }
    return stream ? NEXT(freopen)(path, mode, stream) : NEXT(fopen)(path, mode);
}

static int remove_name(int folder, const char *path)
{
    path_name whole;
    struct stat facts;
    if (stat(resolve(folder, path, &whole) ? whole.text : "", &facts) != 0)
        return -1;
    if (!S_ISREG(facts.st_mode))
        world_refuse("the removal of a folder or a special file");
    add_name(&whole)->copy = GONE;
    return 0;
}

static int move_name(const char *from, const char *to)
{
    path_name old, new, room;
    struct stat facts;
    if (stat(from, &facts) != 0 || !resolve(AT_FDCWD, from, &old) || !resolve(AT_FDCWD, to, &new))
        return -1;
    redirect(AT_FDCWD, from, &(int){O_RDWR}, &room);
    struct name *source = find(&old);
    if (!source)
        world_refuse("the renaming of a folder or a read-only file");
    int copy = source->copy;
    source->copy = GONE;
    add_name(&new)->copy = copy;
    return 0;
}

static path_name scratch; /* used only by a thread that has the baton */

#define SEEN(path) redirect(AT_FDCWD, path, &(int){O_RDONLY}, &scratch)
#define CHANGED(path) redirect(AT_FDCWD, path, &(int){O_WRONLY}, &scratch)

/* NOLINTBEGIN(bugprone-reserved-identifier) */
/* clang-format off */
OPENS(open, (const char *path, int flags, ...), AT_FDCWD)
OPENS(open64, (const char *path, int flags, ...), AT_FDCWD)
OPENS(openat, (int folder, const char *path, int flags, ...), folder)
OPENS(openat64, (int folder, const char *path, int flags, ...), folder)
int __open_2(const char *path, int flags), __open64_2(const char *path, int flags);
EXPORTED int __open_2(const char *path, int flags) { return open(path, flags, 0); }
EXPORTED int __open64_2(const char *path, int flags) { return open(path, flags, 0); }
EXPORTED int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
EXPORTED int creat64(const char *path, mode_t mode) { return creat(path, mode); }
EXPORTED FILE *fopen(const char *path, const char *mode) { return open_stream(path, mode, NULL); }
EXPORTED FILE *fopen64(const char *path, const char *mode) { return open_stream(path, mode, NULL); }
EXPORTED FILE *freopen(const char *path, const char *mode, FILE *stream) { return open_stream(path, mode, stream); }
EXPORTED FILE *freopen64(const char *path, const char *mode, FILE *stream) { return open_stream(path, mode, stream); }
EXPORTED int stat(const char *path, struct stat *facts) { return NEXT(stat)(SEEN(path), facts); }
EXPORTED int stat64(const char *path, struct stat64 *facts) { return NEXT(stat64)(SEEN(path), facts); }
EXPORTED int access(const char *path, int how) { return NEXT(access)(SEEN(path), how); }
EXPORTED int truncate(const char *path, off_t size) { return NEXT(truncate)(CHANGED(path), size); }
EXPORTED int truncate64(const char *path, off64_t size) { return NEXT(truncate64)(CHANGED(path), size); }
SCHEDULED(int, unlink, (const char *path), (path), remove_name(AT_FDCWD, path))
SCHEDULED(int, remove, (const char *path), (path), remove_name(AT_FDCWD, path))
SCHEDULED(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), remove_name(folder, path))
SCHEDULED(int, rename, (const char *from, const char *to), (from, to), move_name(from, to))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier) */
