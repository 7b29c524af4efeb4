/* Thousands of runs must not write to the user's files, or see what another run has written. So a
 * run has a table of the names that it has made, changed or removed, which its ranks share and
 * which goes with it. Each file there is a copy in memory. A folder has an empty one, so that it
 * can be opened. */
#ifndef LMX_EXPLORE_NAMES_H
#define LMX_EXPLORE_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* In the server: once, and before each run. */
bool names_prepare(void);
void names_reset(void);

typedef struct {
    char text[PATH_MAX];
} path_name;

typedef struct {
    char *path;
    mode_t type; /* S_IFREG, S_IFDIR, or 0 if it has been removed */
    int copy;
} changed_name;

/* What a path leads to. */
typedef struct {
    path_name whole;
    mode_t mode;        /* 0 if nothing is there */
    changed_name *name; /* NULL if the run has left it as it really is */
} place;

/* `folder` and `path` are as in openat. It fails, with errno, if a folder on the way is missing. */
bool names_find(int folder, const char *path, bool follows_link, place *found);
/* The same before a change. Other threads may run first. */
bool names_find_to_change(int folder, const char *path, bool follows_link, place *found);
/* The path by which the kernel knows it; "" if it has been removed. It is put into `whole`. */
const char *names_real_path(place *p);

/* Each changes the table, and `p` with it. A new file starts with the bytes of the real one if it
 * `keeps_bytes`. */
void names_create(place *p, mode_t mode, bool keeps_bytes);
void names_remove(place *p);
void names_move(place *from, place *to);

/* Goes through the changed names that are in a folder, and gives NULL after the last. `cursor`
 * starts at 0. */
const changed_name *names_next_in(const char *folder, int *cursor);
/* The run's own folder that has this device and inode, or NULL. */
const changed_name *names_folder_with(dev_t device, ino_t inode);

/* fstatat, on the real files. */
int names_real_stat(int folder, const char *path, struct stat *facts, int flags);

/* Sets errno, and returns -1. */
int names_fail(int number);

#endif
