/* A whole run: who took part, the locks, and every event in an order that respects causality. */
#ifndef LMX_RUN_H
#define LMX_RUN_H

#include "base/error.h"
#include "trace/graph.h"
#include "trace/write.h"

enum { RUN_MOST_PROCESSES = 2048, RUN_MOST_EVENTS = 5000000 };

typedef enum { RUN_SIM, RUN_PACED, RUN_FREE, RUN_TRACE } run_mode;

/* What the simulator has found about an algorithm's own invariant. */
typedef struct {
    bool checked;
    const char *broken; /* the algorithm's words, or NULL */
    size_t events;      /* after so many */
} run_invariant;

/* A bound from the rules of a recorded program. */
typedef struct {
    int line; /* 0 if there is none */
    const char *text;
    double bound;
    int first_rank, last_rank; /* that must enter, or LMX_NOBODY for those that take part */
} run_demand;

typedef struct {
    const char *name, *text;
} run_source;

typedef struct {
    const char *title;
    run_mode mode;
    bool interrupted;  /* the events end before the program did, so requests may be pending */
    bool cut;          /* they end early because later events were left out, or lost */
    const char *doubt; /* why no verdict can cover the whole run, such as a missing file; or NULL */
    /* These are for a recorded program. */
    bool unordered;      /* the doubt is whether all sections, and all that orders them, are seen */
    const char *warning; /* about the program, or NULL */
    double seconds;      /* for which all its ranks ran */
    bool is_explored;    /* so its times are virtual, and the next three can be known */
    bool is_stuck;       /* no thread could ever go on */
    bool was_slowed;     /* its delays were long enough to cost it some of its work */
    const char *failure; /* a crash, or an error of MPI's, that has ended it; or NULL */
    run_demand least_entries, most_messages;
    LMX_ARRAY(run_source) sources; /* that its sites name; only a page has them */
    run_invariant invariant;
    bool selected; /* some events are hidden */
    int size;
    const char *const *names;
    LMX_ARRAY(lmx_lock_info) locks; /* by id */
    lmx_log log;
    causal_graph graph; /* made by run_link */
} lmx_run;

extern const char *const run_mode_names[];

/* NULL if there is none. */
lmx_lock_info *run_lock(const lmx_run *run, int64_t id);
/* The position among the lock's message types, or -1. */
int run_type_index(const lmx_lock_info *lock, const char *type);

/* Adds "mutex #2", or its name. */
void run_name_lock(lmx_text *out, const lmx_run *run, const lmx_lock_info *lock);

/* The lock that has a recorded program's own messages, or NULL. */
lmx_lock_info *run_program_lock(const lmx_run *run);
/* Adds a lock of all ranks, with the next id, for a recorded program. */
lmx_lock_info *run_add_recorded_lock(lmx_run *run, const char *name);

/* Whether the recorded lock `part` is the lock `whole`, or one of its resources. */
bool run_lock_is_part(const lmx_run *run, int64_t part, int64_t whole);
/* Whether a recorded program has a lock with sections; and with `exits`, one whose ends are known.
 */
bool run_has_sections(const lmx_run *run, bool exits);

const lmx_site *run_keep_site(lmx_run *run, lmx_site site);
/* Adds " at main.c:88", or nothing for NULL. */
void run_tell_site(lmx_text *out, const lmx_site *site);

/* Whether the event's rank prints any line after it. If so, a line that seems to be missing may
 * have been printed after all, and the user's pattern may be wrong. */
bool run_prints_after(const lmx_run *run, int event);

void run_link(lmx_run *run);

void run_write_begin(const lmx_run *run, lmx_text *out);
void run_free(lmx_run *run);

#endif
