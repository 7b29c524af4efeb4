/* A whole run: who took part, the locks, and every event in an order that respects causality. */
#ifndef LMX_RUN_H
#define LMX_RUN_H

#include "core/error.h"
#include "trace/write.h"

enum { RUN_MOST_PROCESSES = 2048, RUN_MOST_EVENTS = 5000000, RUN_NO_EVENT = -1 };

typedef enum { RUN_SIM, RUN_PACED, RUN_FREE, RUN_TRACE } run_mode;

typedef struct {
    const char *title;
    run_mode mode;
    bool
        interrupted; /* it was stopped, or is only a first part, so requests may still be pending */
    int size;
    const char *const *names;
    LMX_ARRAY(lmx_lock_info) locks; /* by id */
    lmx_log log;
    int *send_of; /* for each receive or drop, the index of its send; made by run_link */
} lmx_run;

extern const char *const run_mode_names[];

/* NULL if there is none. */
lmx_lock_info *run_lock(const lmx_run *run, int64_t id);
/* The position among the lock's message types, or -1. */
int run_type_index(const lmx_lock_info *lock, const char *type);

void run_link(lmx_run *run);

/* Puts events that are in order only within each rank into a causal order, keeping each step
 * together. Leaves out what depends on a send that is missing, and returns how many events that
 * was. Then links. */
size_t run_merge(lmx_run *run);

void run_write_begin(const lmx_run *run, lmx_text *out);
void run_free(lmx_run *run);

#endif
