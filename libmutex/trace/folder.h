/* The folder that LMX_TRACE names: a file for each rank, and earlier runs in subfolders. */
#ifndef LMX_FOLDER_H
#define LMX_FOLDER_H

#include "base/error.h"

#include <dirent.h>

/* Whether a name is that of any rank's file; and whether it is one that `lmx record` wrote. */
bool lmx_is_trace_name(const char *file_name);
bool lmx_is_tape_name(const char *file_name);

/* Makes the folder, and returns this rank's new file or -1. The file must stay open until the
 * process ends: its lock is what tells this run's files from an earlier run's. All ranks of a job
 * give the same `job` text, and a job that finds the folder in use by another is refused. */
int lmx_trace_folder_open(const char *folder, int rank, const char *ending, const char *job,
                          lmx_error *error);

/* Whether a living process writes there. */
bool lmx_trace_folder_is_in_use(const char *folder);

/* Makes the folder, and sets aside any run that is in it. */
bool lmx_trace_folder_clear(const char *folder, lmx_error *error);

/* Moves these files into a new subfolder, earlier-N, and returns N. On failure that is 0, and errno
 * says why. */
int lmx_folder_set_aside(DIR *folder, bool (*is_earlier)(const char *name));

#endif
