/* What the verifier has found about a run. */
#ifndef LMX_VERDICT_H
#define LMX_VERDICT_H

#include "trace/run.h"

/* The gravest first. */
typedef enum {
    PROPERTY_EXCLUSION,
    PROPERTY_CAPACITY,
    PROPERTY_AGREEMENT,
    PROPERTY_VALIDITY,
    PROPERTY_INVARIANT, /* the algorithm's own */
    PROPERTY_SERVICE,
    PROPERTY_TERMINATION,
    PROPERTY_FAIRNESS,
    PROPERTY_CONCURRENCY,
    PROPERTY_COUNT
} property;

extern const char *const property_names[];

bool property_applies(property which, lmx_family family);

/* INCOMPLETE is neither held nor violated: the run ends too soon to tell, or gave nothing to check.
 */
typedef enum { NOT_JUDGED, HELD, VIOLATED, INCOMPLETE } verdict_kind;

extern const char *const verdict_names[];

/* An arrow of a wait-for graph. */
typedef struct {
    int rank;
    int on;           /* LMX_NOBODY if that could be any rank */
    const char *what; /* such as "tag 2", or a lock's name; may be NULL */
    bool is_inferred; /* from the run so far, since the program does not say */
} blocked_wait;

typedef struct {
    verdict_kind verdict;
    lmx_group witnesses; /* the events that show a violation, or leave it open; by index */
    lmx_group cycle; /* of a deadlock: each rank waits for the next, and the last for the first */
    LMX_ARRAY(blocked_wait) waits; /* that are left for ever */
    bool untested;                 /* it is incomplete only since there was nothing to check */
    bool optional;                 /* reported, but not promised */
    bool expected;                 /* the scenario expects this violation, or a graver one */
    const char *text;              /* may have several lines */
} finding;

/* How a process of a deciding family has ended up. */
typedef struct {
    bool crashed, traitor;
    bool wavered; /* it has decided twice, differently */
    int value;    /* its proposal or vote */
    int count;    /* of the values in its decision; 0 if it has none */
    const int *decision;
    int event; /* in which it decided */
    lmx_group waits_for;
} standing;

/* How a rank of a recorded program has fared, over all its sections. */
typedef struct {
    size_t entries;
    double longest_wait; /* in seconds */
    bool unfinished;     /* that wait had not ended when the run did */
} rank_service;

typedef struct {
    finding findings[PROPERTY_COUNT];
    LMX_ARRAY(int) order; /* of entry */
    size_t messages, *by_type;
    size_t setup_messages; /* those of `messages` that are no cost of an entry */
    size_t entries;        /* to divide those by, for the cost of one entry */
    rank_service *ranks;   /* only for the program's own lock, if it has sections */
    bool waits_known;    /* if false, there were no requests, so a wait counts from the last exit */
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
    const char *doubt; /* why a part of the run could not be verified at all, or NULL */
    bool is_settled;   /* if a recorded program hangs, letting it run on would show no more */
    lmx_arena memory;
} run_verdict;

static inline bool finding_is_failure(const finding *f)
{
    return f->verdict == VIOLATED && !f->optional && !f->expected;
}

/* Keeps a copy of the text and the witnesses, and frees the text. */
void verdict_set(run_verdict *all, finding *f, verdict_kind verdict, lmx_text *text,
                 lmx_group witnesses);
/* Keeps a copy of the words. A rank's second wait on the same rank is left out. */
void verdict_add_wait(run_verdict *all, finding *f, blocked_wait wait);
/* The first finding of this lock that has a cycle, or NULL. */
const finding *verdict_cycle(const lock_verdict *lock);
/* For a property that nothing in the run has put to the test. */
void verdict_set_untested(run_verdict *all, finding *f, const char *why);

bool verdict_has_failure(const run_verdict *verdict);
/* Nothing failed, and there is no doubt. */
bool verdict_is_success(const run_verdict *verdict);
void verdict_free(run_verdict *verdict);

#endif
