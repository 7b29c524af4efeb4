/* The textbook's figures for a lock, measured in the simulator. The unit of time is T, the time
 * that one message takes. */
#ifndef LMX_MEASURE_H
#define LMX_MEASURE_H

#include "sim/scenario.h"

/* One request at a time, from anybody; or everybody asks again as soon as it has left. */
typedef enum { LOW_LOAD, HIGH_LOAD } load_level;
extern const char *const load_names[];

typedef struct {
    double messages; /* for each entry */
    double delay;    /* from an exit to the next entry, if somebody waits; negative if nobody did */
    double response; /* from a request to its entry */
    int overtaking; /* the most entries, during one wait, of requests that were made T or more later
                     */
    bool failed;    /* a property did not hold */
} measurement;

/* Adds a latency and timed requests, to a scenario that has only its set-up. */
void scenario_add_load(scenario *s, load_level load);

bool measure(scenario *s, load_level load, measurement *result, lmx_error *error);

#endif
