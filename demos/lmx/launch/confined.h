/* Runs a stranger's program under limits of time, memory and files. All that it starts ends with
 * it. */
#ifndef LMX_LAUNCH_CONFINED_H
#define LMX_LAUNCH_CONFINED_H

#include "base/error.h"
#include "base/memory.h"

enum { CONFINED_MOST_MEBIBYTES = 1024 }; /* in all its files */

/* Those below 0 are limits that it has passed. */
enum { CONFINED_TOO_BIG = -2, CONFINED_TOO_SLOW = -1, CONFINED_NOT_STARTED = 127 };

typedef LMX_ARRAY(const char *) word_list;

typedef struct {
    double seconds; /* time that goes in waiting for a core does not count */
    size_t bytes;
    const char *folder;          /* where it starts */
    const char *output, *errors; /* files */
    word_list walls;             /* words that go before the program's own */
} confinement;

/* Returns one of those, or what child_wait does. */
int run_confined(const char *const *words, const confinement *limits);

#endif
