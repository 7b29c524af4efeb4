/* Reads the JSON objects of a trace back, trusting none of them. */
#ifndef LMX_READ_H
#define LMX_READ_H

#include "trace/json.h"
#include "trace/run.h"

/* Adds an event to a run whose processes and locks are known. Skips kinds that it does not know. */
bool run_read_event(lmx_run *run, const json *object, lmx_error *error);

/* The same for a line of text. */
bool run_read_event_line(lmx_run *run, const char *line, lmx_error *error);

/* False unless it is a list of the run's ranks. */
bool run_read_ranks(lmx_run *run, const json *list, lmx_group *group);

/* Adds a lock, or adds to its links if it is known. */
bool run_read_lock(lmx_run *run, const json *object, lmx_error *error);

#endif
