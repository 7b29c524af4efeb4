/* Judges a run from its events alone. Wall clocks are never read. */
#ifndef LMX_VERIFY_H
#define LMX_VERIFY_H

#include "trace/run.h"

/* The gravest first. */
typedef enum {
    PROPERTY_EXCLUSION,
    PROPERTY_CAPACITY,
    PROPERTY_AGREEMENT,
    PROPERTY_VALIDITY,
    PROPERTY_SERVICE,
    PROPERTY_TERMINATION,
    PROPERTY_FAIRNESS,
    PROPERTY_COUNT
} property;

extern const char *const property_names[];

bool property_applies(property which, lmx_family family);

typedef struct {
    bool judged, violated;
    bool optional;    /* reported, but not promised */
    bool expected;    /* the scenario expects this violation, or a graver one */
    const char *text; /* may have several lines */
} finding;

/* How a process of a deciding family has ended up. */
typedef struct {
    bool crashed, traitor;
    bool wavered; /* it has decided twice, differently */
    int value;    /* its proposal or vote */
    int count;    /* of the values in its decision; 0 if it has none */
    const int *decision;
    const char *json; /* the same, as recorded */
} standing;

typedef struct {
    finding findings[PROPERTY_COUNT];
    LMX_ARRAY(int) order; /* of entry */
    size_t messages, *by_type;
    standing *standings; /* by rank; NULL for a family that decides nothing */
} lock_verdict;

typedef enum { EXPECTATION_MET, EXPECTATION_FAILED, EXPECTATION_SKIPPED } expectation_result;

typedef struct {
    int line;
    expectation_result result;
    const char *text, *found;
} judged_expectation;

typedef struct {
    size_t lock_count;
    lock_verdict *locks; /* in the order of the run's */
    LMX_ARRAY(judged_expectation) expectations;
    lmx_arena memory;
} run_verdict;

/* The run must be linked. */
void verify_run(const lmx_run *run, run_verdict *verdict);
bool verdict_is_success(const run_verdict *verdict);
void verdict_free(run_verdict *verdict);

static inline bool finding_is_failure(const finding *f)
{
    return f->violated && !f->optional && !f->expected;
}

/* ---- For the files that judge one property ---- */

/* The events of one lock. */
typedef struct {
    const lmx_run *run;
    const lmx_lock_info *lock;
    const int *indices; /* in the run's log */
    int count;
    const int *position; /* for each event of the run, where it is among those of its lock */
} lock_history;

static inline const lmx_event *history_event(const lock_history *history, int i)
{
    return &history->run->log.events.at[history->indices[i]];
}

/* The position of the send that event i receives, or RUN_NO_EVENT. */
static inline int history_cause(const lock_history *history, int i)
{
    int send = history->run->send_of[history->indices[i]];
    bool received = history_event(history, i)->kind == LMX_EVENT_RECEIVE;
    return received && send != RUN_NO_EVENT ? history->position[send] : RUN_NO_EVENT;
}

/* Each returns whether the property held, and says why in `text`. */
bool verify_capacity(const lock_history *history, lmx_text *text);
bool verify_service(const lock_history *history, lmx_text *text);

bool verify_announcement(const lock_history *history, lmx_text *text);
/* Judges all the properties of a family that decides. */
void verify_decisions(const lock_history *history, lock_verdict *verdict, lmx_arena *memory);
/* Overrules the service of locks that deadlock each other. */
void verify_cycles(const lmx_run *run, run_verdict *verdict);

#endif
