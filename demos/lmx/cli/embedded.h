/* Files that the build puts inside the program, so that it works from anywhere. */
#ifndef LMX_EMBEDDED_H
#define LMX_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name; /* the path, without the first folder and the ending */
    const char *text;
    size_t bytes;
} embedded_file;

/* Sorted, and ended by an entry with no name. */
extern const embedded_file shipped_scenarios[];
extern const embedded_file shipped_assignments[];
extern const embedded_file viewer_files[];
extern const embedded_file header_files[];  /* libmutex/algorithm.h */
extern const embedded_file grading_files[]; /* program.sh */

#endif
