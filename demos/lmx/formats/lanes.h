/* The left side of a timeline: a lane for each process. */
#ifndef LMX_LANES_H
#define LMX_LANES_H

#include "formats/terminal.h"
#include "trace/run.h"

typedef struct {
    int requests, sections; /* outstanding and held, over all its locks */
    bool crashed;
} lane;

typedef struct {
    const lmx_run *run;
    lane *lanes;
    int step;      /* columns for each lane; 0 if there is no room for lanes */
    int width;     /* of them all */
    bool numbered; /* headed by rank, since the names do not fit */
    lmx_text drawn;
} lane_set;

void lanes_open(lane_set *set, const lmx_run *run, int total_width);
void lanes_close(lane_set *set);

/* Writes the heading, leaving the last of its lines open. */
void lanes_heading(const lane_set *set, terminal *f);
void lanes_apply(lane_set *set, const lmx_event *event);
/* One row, valid until the next. `event` marks it, and may be NULL. */
const char *lanes_draw(lane_set *set, const terminal *f, const lmx_event *event);

#endif
