#include "grading/workplace.h"

#include "base/text.h"
#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

enum { ROOM = 4 << 20, OPEN_FOLDERS = 16 };

static int open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

static bool take_lock(int file, const char *folder)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(file, F_SETLK, &whole) == 0)
        return true;
    fprintf(stderr, "lmx: waiting for another lmx, which is using %s\n", folder);
    return fcntl(file, F_SETLKW, &whole) == 0;
}

bool workplace_open(workplace *w, const char *folder, lmx_error *error)
{
    /* The process that had the lock removes its file. So after a wait, the lock is on a file that
     * is gone, and must be taken again. */
    for (struct stat facts = {0}; !w->folder;) {
        if (!output_folder_make(folder, error))
            return false;
        if ((w->lock = open_in(folder, "lock")) < 0 && errno == ENOENT)
            continue;
        if (w->lock < 0 || !take_lock(w->lock, folder))
            return lmx_fail(error, "lmx: cannot lock %s: %s", folder, strerror(errno));
        if (fstat(w->lock, &facts) == 0 && facts.st_nlink)
            w->folder = folder;
        else
            close(w->lock);
    }
    setenv("TMPDIR", folder, 1);
    return true;
}

bool workplace_has_room(const workplace *w, lmx_error *error)
{
    int failure = posix_fallocate(w->lock, 0, ROOM);
    failure = ftruncate(w->lock, 0) == 0 || failure ? failure : errno;
    return !failure || lmx_fail(error, "%s: %s", w->folder, strerror(failure));
}

bool workplace_write(const char *path, const char *text, lmx_error *error)
{
    FILE *out = fopen(path, "w");
    bool written = out && fputs(text, out) >= 0;
    return (out && fclose(out) == 0 && written) ||
           lmx_fail(error, "lmx: cannot write %s: %s", path, strerror(errno));
}

static int remove_unless_lock(const char *path, const struct stat *facts, int type,
                              struct FTW *place)
{
    if (place->level > 1 || (place->level == 1 && strcmp(path + place->base, "lock") != 0))
        remove(path);
    return 0;
}

/* A student's code may have taken the rights to its folders away. */
static int open_up(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    return (type == FTW_D || type == FTW_DNR) && (facts->st_mode & S_IRWXU) != S_IRWXU &&
           chmod(path, S_IRWXU) == 0;
}

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    remove(path);
    return 0;
}

void workplace_remove(const char *folder)
{
    while (nftw(folder, open_up, OPEN_FOLDERS, FTW_PHYS) > 0)
        ;
    nftw(folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* The lock goes last, since another process may begin from then on. */
void workplace_close(workplace *w)
{
    char lock[PATH_MAX];
    if (!w->folder)
        return;
    nftw(w->folder, remove_unless_lock, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    snprintf(lock, sizeof lock, "%s/lock", w->folder);
    unlink(lock);
    rmdir(w->folder);
    close(w->lock);
}
