#include "recorder/process/next.h"

#include "explore/system/names.h"
#include "explore/world/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_COPIES = 128, MOST_NAMES = 512, FIRST_DESCRIPTOR = 256 };

struct file_table {
    int names, copies;
    changed_name name[MOST_NAMES];
};

static struct {
    int file;
    dev_t device;
    ino_t inode;
} copies[MOST_COPIES];

/* Not by the C library, which has had other names for this call. */
int names_real_stat(int folder, const char *path, struct stat *facts, int flags)
{
    return (int)NEXT(syscall)(SYS_newfstatat, folder, path, facts, flags);
}

int names_fail(int number)
{
    errno = number;
    return -1;
}

bool names_prepare(void)
{
    for (int i = 0; i < MOST_COPIES; i++) {
        struct stat facts;
        int file = memfd_create("copy", 0);
        copies[i].file = fcntl(file, F_DUPFD, FIRST_DESCRIPTOR);
        if (copies[i].file < 0 || names_real_stat(file, "", &facts, AT_EMPTY_PATH) != 0)
            return false;
        copies[i].device = facts.st_dev;
        copies[i].inode = facts.st_ino;
        close(file);
    }
    return true;
}

void names_reset(void)
{
    for (int used = world->files ? world->files->copies : 0; used > 0;)
        (void)!ftruncate(copies[--used].file, 0);
}

/* ---- Looking up ---- */

static int name_count(void)
{
    return world->files ? world->files->names : 0;
}

const changed_name *names_folder_with(dev_t device, ino_t inode)
{
    for (int i = 0; i < name_count(); i++) {
        const changed_name *name = &world->files->name[i];
        if (name->type == S_IFDIR && copies[name->copy].inode == inode &&
            copies[name->copy].device == device)
            return name;
    }
    return NULL;
}

const changed_name *names_next_in(const char *folder, int *cursor)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    while (*cursor < name_count()) {
        const changed_name *name = &world->files->name[(*cursor)++];
        if (strrchr(name->path, '/') == name->path + length &&
            strncmp(name->path, folder, length) == 0)
            return name;
    }
    return NULL;
}

/* Fills in the rest of a place, from its whole path. */
static void look_at(place *p)
{
    struct stat facts;
    for (int i = 0; i < name_count(); i++) {
        p->name = &world->files->name[i];
        p->mode = p->name->type;
        if (strcmp(p->name->path, p->whole.text) == 0)
            return;
    }
    p->name = NULL;
    p->mode = names_real_stat(AT_FDCWD, p->whole.text, &facts, AT_SYMLINK_NOFOLLOW) == 0
                  ? facts.st_mode
                  : 0;
}

static bool find_start(int folder, const char *path, path_name *start)
{
    char link[32];
    struct stat facts;
    if (*path == '/')
        return memcpy(start->text, "/", sizeof "/");
    if (folder == AT_FDCWD)
        return getcwd(start->text, PATH_MAX);
    if (names_real_stat(folder, "", &facts, AT_EMPTY_PATH) != 0)
        return false;
    const changed_name *own = names_folder_with(facts.st_dev, facts.st_ino);
    if (own)
        return snprintf(start->text, PATH_MAX, "%s", own->path) > 0;
    snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    return NEXT(realpath)(link, start->text);
}

/* Goes on from a folder to one name in it. */
static bool descend(place *p, const char *part, size_t length, bool follows_link)
{
    path_name target;
    char *text = p->whole.text, *last = strrchr(text, '/');
    size_t used = text[1] ? strlen(text) : 0;
    if (!S_ISDIR(p->mode) || used + length + 2 > PATH_MAX) {
        errno = S_ISDIR(p->mode) ? ENAMETOOLONG : p->mode ? ENOTDIR : ENOENT;
        return false;
    }
    if (length == 2 && strncmp(part, "..", 2) == 0)
        last[last == text] = '\0';
    else if (length != 1 || *part != '.')
        snprintf(text + used, PATH_MAX - used, "/%.*s", (int)length, part);
    look_at(p);
    if (S_ISLNK(p->mode) && follows_link && NEXT(realpath)(text, target.text)) {
        p->whole = target;
        look_at(p);
    }
    return true;
}

bool names_find(int folder, const char *path, bool follows_link, place *found)
{
    int saved = errno;
    errno = ENOENT;
    if (!*path || !find_start(folder, path, &found->whole))
        return false;
    look_at(found);
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        if (!descend(found, path, length, follows_link || path[length]))
            return false;
        path += length;
    }
    errno = saved;
    return true;
}

bool names_find_to_change(int folder, const char *path, bool follows_link, place *found)
{
    schedule_point(AT_PRINT, "a use of a file");
    return names_find(folder, path, follows_link, found);
}

const char *names_real_path(place *p)
{
    if (p->name && p->name->type)
        snprintf(p->whole.text, PATH_MAX, "/proc/self/fd/%d", copies[p->name->copy].file);
    else if (p->name)
        p->whole.text[0] = '\0';
    return p->whole.text;
}

/* ---- Changing ---- */

static void set_name(place *p, mode_t type, int copy)
{
    if (!p->name && world->files->names == MOST_NAMES)
        world_end_with(TAPE_LIMIT, "a run may make or remove at most %d names of files",
                       MOST_NAMES);
    if (!p->name) {
        size_t bytes = strlen(p->whole.text) + 1;
        p->name = &world->files->name[world->files->names++];
        p->name->path = memcpy(world_allocate(bytes), p->whole.text, bytes);
    }
    p->mode = p->name->type = type;
    p->name->copy = copy;
}

static void need_table(void)
{
    if (world->files)
        return;
    world->files = world_allocate(sizeof *world->files);
    world->files->names = world->files->copies = 0;
}

void names_create(place *p, mode_t mode, bool keeps_bytes)
{
    need_table();
    if (world->files->copies == MOST_COPIES)
        world_end_with(TAPE_LIMIT, "a run may change at most %d files and folders", MOST_COPIES);
    int copy = world->files->copies++, out = copies[copy].file,
        in = keeps_bytes ? NEXT(open)(p->whole.text, O_RDONLY) : -1;
    for (lseek(out, 0, SEEK_SET); in >= 0 && sendfile(out, in, NULL, INT_MAX) > 0;)
        continue;
    if (in >= 0)
        close(in);
    /* The call that makes a file may write to it whatever its mode is, but has yet to open this. */
    NEXT(fchmod)(out, (mode & 0755) | S_IRUSR | S_IWUSR);
    set_name(p, mode & S_IFMT, copy);
}

void names_remove(place *p)
{
    need_table();
    set_name(p, 0, 0);
}

void names_move(place *from, place *to)
{
    if (!from->name)
        names_create(from, from->mode, true);
    set_name(to, from->name->type, from->name->copy);
    names_remove(from);
}
