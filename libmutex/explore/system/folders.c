/* Making, listing and removing, on the run's own names. */
#include "recorder/process/next.h"

#include "base/memory.h"
#include "explore/system/names.h"
#include "explore/world/schedule.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Listing ---- */

/* A folder that is being read. The real entries come first, and then those of the run. */
typedef struct listing {
    struct listing *next;
    DIR *stream;
    place folder;
    int dots, cursor;
    struct dirent64 entry;
} listing;

static listing *listings;

static listing **link_to(DIR *stream)
{
    listing **link = &listings;
    while (*link && (*link)->stream != stream)
        link = &(*link)->next;
    return link;
}

static DIR *forgotten(DIR *stream)
{
    listing **link = link_to(stream), *found = *link;
    if (found)
        *link = found->next;
    free(found);
    return stream;
}

static const char *last_part(const changed_name *name)
{
    return strrchr(name->path, '/') + 1;
}

static struct dirent64 *entry_for(listing *l, const char *name, mode_t type)
{
    l->entry = (struct dirent64){.d_ino = 1, .d_reclen = sizeof l->entry};
    l->entry.d_type = (unsigned char)IFTODT(type);
    snprintf(l->entry.d_name, sizeof l->entry.d_name, "%s", name);
    return &l->entry;
}

static struct dirent64 *next_real(listing *l)
{
    for (struct dirent64 *entry; (entry = NEXT(readdir64)(l->stream));) {
        const changed_name *name;
        for (int cursor = 0; (name = names_next_in(l->folder.whole.text, &cursor)) &&
                             strcmp(last_part(name), entry->d_name) != 0;)
            continue;
        if (!name || name->type)
            return name ? entry_for(l, entry->d_name, name->type) : entry;
    }
    return NULL;
}

static struct dirent64 *next_own(listing *l)
{
    struct stat facts;
    int saved = errno;
    const changed_name *name;
    if (l->folder.name && l->dots < 2)
        return entry_for(l, l->dots++ ? ".." : ".", S_IFDIR);
    /* A name that is real too has come already. */
    while ((name = names_next_in(l->folder.whole.text, &l->cursor)) &&
           (!name->type || (!l->folder.name && names_real_stat(AT_FDCWD, name->path, &facts,
                                                               AT_SYMLINK_NOFOLLOW) == 0)))
        continue;
    errno = saved;
    return name ? entry_for(l, last_part(name), name->type) : NULL;
}

static void *next_entry(DIR *stream)
{
    if (!world->files)
        return NEXT(readdir64)(stream);
    listing **link = link_to(stream), *l = *link;
    if (!l) {
        l = *link = lmx_allocate(1, sizeof *l);
        l->stream = stream;
        if (!names_find(dirfd(stream), ".", true, &l->folder))
            return forgotten(stream), NULL;
    }
    struct dirent64 *entry = l->folder.name ? NULL : next_real(l);
    return entry ? entry : next_own(l);
}

/* The C library makes a stream only for a real folder. So for one of the run's own, the descriptor
 * is that of "/" for a moment. */
static DIR *stream_of(int file)
{
    struct stat facts;
    if (!world->files || names_real_stat(file, "", &facts, AT_EMPTY_PATH) != 0 ||
        !names_folder_with(facts.st_dev, facts.st_ino))
        return NEXT(fdopendir)(file);
    int own = dup(file), root = NEXT(open)("/", O_RDONLY);
    DIR *stream = own >= 0 && dup2(root, file) >= 0 ? NEXT(fdopendir)(file) : NULL;
    dup2(own, file);
    close(own);
    close(root);
    return stream;
}

static DIR *open_folder(const char *path)
{
    int file = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = file < 0 ? NULL : stream_of(file);
    if (file >= 0 && !stream)
        close(file);
    return stream;
}

/* ---- Changing ---- */

static int make_folder(int folder, const char *path, mode_t mode)
{
    place p;
    if (!names_find_to_change(folder, path, false, &p))
        return -1;
    if (p.mode)
        return names_fail(EEXIST);
    names_create(&p, S_IFDIR | (mode & ~(mode_t)S_IFMT), false);
    return 0;
}

static bool is_empty(const place *p)
{
    listing l = {.stream = p->name ? NULL : NEXT(opendir)(p->whole.text), .folder = *p};
    const struct dirent64 *entry;
    while (((l.stream && (entry = next_real(&l))) || (entry = next_own(&l))) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    if (l.stream)
        NEXT(closedir)(l.stream);
    return !entry;
}

typedef enum { A_FILE, A_FOLDER, EITHER } removal;

static int remove_name(int folder, const char *path, removal wanted)
{
    place p;
    if (!names_find_to_change(folder, path, false, &p))
        return -1;
    if (!p.mode)
        return names_fail(ENOENT);
    if (wanted == (S_ISDIR(p.mode) ? A_FILE : A_FOLDER))
        return names_fail(wanted == A_FILE ? EISDIR : ENOTDIR);
    if (S_ISDIR(p.mode) && !is_empty(&p))
        return names_fail(ENOTEMPTY);
    names_remove(&p);
    return 0;
}

/* The kernel keeps the working folder, so that must be a real one. */
static int go_to(int folder, const char *path)
{
    place p;
    if (!names_find(folder, path, true, &p))
        return -1;
    if (p.name && S_ISDIR(p.mode))
        world_refuse("chdir into a folder that it has made");
    return NEXT(chdir)(names_real_path(&p));
}

/* clang-format off */
SCHEDULED(DIR *, opendir, (const char *path), (path), open_folder(path))
SCHEDULED(DIR *, fdopendir, (int file), (file), stream_of(file))
SCHEDULED(struct dirent *, readdir, (DIR *stream), (stream), next_entry(stream))
SCHEDULED(struct dirent64 *, readdir64, (DIR *stream), (stream), next_entry(stream))
SCHEDULED(int, closedir, (DIR *stream), (stream), NEXT(closedir)(forgotten(stream)))
SCHEDULED(int, mkdir, (const char *path, mode_t mode), (path, mode), make_folder(AT_FDCWD, path, mode))
SCHEDULED(int, mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode), make_folder(folder, path, mode))
SCHEDULED(int, rmdir, (const char *path), (path), remove_name(AT_FDCWD, path, A_FOLDER))
SCHEDULED(int, unlink, (const char *path), (path), remove_name(AT_FDCWD, path, A_FILE))
SCHEDULED(int, remove, (const char *path), (path), remove_name(AT_FDCWD, path, EITHER))
SCHEDULED(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), remove_name(folder, path, flags & AT_REMOVEDIR ? A_FOLDER : A_FILE))
SCHEDULED(int, chdir, (const char *path), (path), go_to(AT_FDCWD, path))
SCHEDULED(int, fchdir, (int folder), (folder), go_to(folder, "."))
/* clang-format on */

EXPORTED void rewinddir(DIR *stream)
{
    NEXT(rewinddir)(is_scheduled() ? forgotten(stream) : stream);
}
