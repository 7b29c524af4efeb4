/* The ranks cannot talk here, since not all of them need use the library. So they take turns by a
 * file lock, and the first finds that no living process has the files that are there. */
#include "trace/folder.h"

#include "base/text.h"
#include "trace/tape_format.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool lmx_is_tape_name(const char *file_name)
{
    return fnmatch("rank-*" TAPE_SUFFIX, file_name, 0) == 0;
}

bool lmx_is_trace_name(const char *file_name)
{
    return fnmatch("rank-*.jsonl", file_name, 0) == 0 || lmx_is_tape_name(file_name);
}

static void make_folders(const char *path)
{
    lmx_text prefix = {0};
    for (const char *c = path; *c; c++) {
        lmx_text_add_bytes(&prefix, c, 1);
        if (c[1] == '/' || !c[1])
            mkdir(prefix.at, 0777);
    }
    lmx_text_free(&prefix);
}

static const char *next_file(DIR *folder, bool (*is_wanted)(const char *))
{
    const struct dirent *entry;
    while ((entry = readdir(folder)) && !is_wanted(entry->d_name))
        continue;
    return entry ? entry->d_name : NULL;
}

typedef enum { EMPTY, FINISHED, IN_USE } folder_state;

static folder_state state_of(DIR *folder)
{
    folder_state state = EMPTY;
    for (const char *name; state != IN_USE && (name = next_file(folder, lmx_is_trace_name));) {
        struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);
        state = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? IN_USE : FINISHED;
        close(file);
    }
    return state;
}

int lmx_folder_set_aside(DIR *folder, bool (*is_earlier)(const char *name))
{
    char earlier[32], moved[sizeof earlier + 256];
    int number = 1;
    for (;; number++) {
        snprintf(earlier, sizeof earlier, "earlier-%d", number);
        if (mkdirat(dirfd(folder), earlier, 0777) == 0)
            break;
        if (errno != EEXIST)
            return 0;
    }
    rewinddir(folder);
    for (const char *name; (name = next_file(folder, is_earlier));) {
        snprintf(moved, sizeof moved, "%s/%s", earlier, name);
        if (renameat(dirfd(folder), name, dirfd(folder), moved) != 0)
            return 0;
    }
    return number;
}

static int open_locked(DIR *folder, const char *name, int flags)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int file = openat(dirfd(folder), name, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0666);
    if (file < 0 || fcntl(file, F_SETLKW, &lock) == 0)
        return file;
    close(file);
    return -1;
}

/* The file by which the ranks take turns also says whose the folder is. */
static bool reserve(DIR *folder, int turn, const char *job)
{
    char owner[256] = {0}, ours[sizeof owner] = {0};
    snprintf(ours, sizeof ours, "%s\n", job);
    folder_state state = state_of(folder);
    if (state != IN_USE)
        return (state == EMPTY || lmx_folder_set_aside(folder, lmx_is_trace_name)) &&
               ftruncate(turn, 0) == 0 && write(turn, ours, strlen(ours)) > 0;
    if (read(turn, owner, sizeof owner - 1) < 0)
        return false;
    errno = EEXIST;
    return strcmp(owner, ours) == 0;
}

int lmx_trace_folder_open(const char *path, int rank, const char *ending, const char *job,
                          lmx_error *error)
{
    char name[32];
    snprintf(name, sizeof name, "rank-%d%s", rank, ending ? ending : "");
    make_folders(path);
    DIR *folder = opendir(path);
    int turn = folder ? open_locked(folder, ".lock", 0) : -1, file = -1;
    if (turn >= 0 && reserve(folder, turn, job))
        file = ending ? open_locked(folder, name, O_EXCL) : 0;
    if (file < 0)
        lmx_error_set(error, "%s",
                      errno == EEXIST ? "another job is tracing there" : strerror(errno));
    if (turn >= 0)
        close(turn);
    if (folder)
        closedir(folder);
    return file;
}

bool lmx_trace_folder_is_in_use(const char *path)
{
    DIR *folder = opendir(path);
    bool in_use = folder && state_of(folder) == IN_USE;
    if (folder)
        closedir(folder);
    return in_use;
}

bool lmx_trace_folder_clear(const char *path, lmx_error *error)
{
    return lmx_trace_folder_open(path, 0, NULL, "nobody", error) == 0;
}
