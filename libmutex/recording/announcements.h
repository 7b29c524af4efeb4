/* Turns the lines in which a program names its leader, or plays dead, into decisions and crashes.
 */
#ifndef LMX_RECORDING_ANNOUNCEMENTS_H
#define LMX_RECORDING_ANNOUNCEMENTS_H

#include "recording/pattern.h"
#include "trace/run.h"

typedef struct {
    pattern announces, dies;
    int dead_rank; /* from the start, or LMX_NOBODY */
    bool highest_wins;
} election_rules;

/* After sections_prepare. Returns whether anybody has announced a leader. */
bool announcements_mark(lmx_run *run, const election_rules *rules);

#endif
