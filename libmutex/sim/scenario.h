/* A scenario as a structure: a set-up, steps and expectations. The files in language/ read and
 * write it as text. */
#ifndef LMX_SCENARIO_H
#define LMX_SCENARIO_H

#include "verify/verdict/verdict.h"

enum { SCENARIO_LAST_TICK = 1000000000, LONGEST_DELAY = 1000000 };
enum { UNTIMED = -1, ANY_TYPE = -1, USUAL_HOLD = 3, USUAL_UNITS = 2 };

typedef enum {
    DO_INIT,
    DO_REQUEST,
    DO_EXIT,
    DO_TIMER,
    DO_START,
    DO_WORK,
    DO_CANCEL,
    DO_RECOVER,
    DO_CLOCK,
    DO_DELIVER,
    DO_DROP,
    DO_DUPLICATE,
    DO_CRASH,
    DO_SAY,
    DO_PARTITION,
    DO_HEAL,
    DO_FUSE, /* "crash ... after"; it is no step of the log */

    /* The simulator deals with these itself, so they never become an action of a plan. */
    DO_LOSE,
    DO_SETTLE,
    DO_ADVANCE,
    DO_BRANCH, /* the lines after it are unknown until the run gets here */
    DO_EXPECT,
} step_verb;

typedef struct {
    step_verb verb;
    int line;
    int tick;       /* or UNTIMED */
    int rank, peer; /* for a message, its sender and its receiver */
    int type, nth;
    int units, hold; /* LMX_UNSET if not given */
    lmx_mode mode;
    int group;
    bool more;   /* a request for another thread, while the process is inside */
    bool trying; /* a request that may be refused */
    bool urgent; /* these two are as in lmx_process */
    lmx_range range;
    bool maybe;    /* it is skipped if it is impossible */
    int64_t value; /* a clock, a number of sends or steps, or the index of an expectation */
    const char *text;
    const int *sides;   /* of a partition, by rank */
    const char *source; /* the line as written; NULL for its further steps */
} scenario_step;

/* With every other field unset. */
scenario_step scenario_step_of(step_verb verb, int rank);
/* For the verbs that reach a plan. */
lmx_event_kind step_event_kind(step_verb verb);

static inline lmx_request step_request(const scenario_step *step)
{
    return (lmx_request){step->units == LMX_UNSET ? 1 : step->units,
                         step->mode,
                         step->group,
                         step->trying,
                         step->urgent,
                         step->range};
}

static inline bool step_is_fault(step_verb verb)
{
    return verb == DO_DROP || verb == DO_LOSE || verb == DO_DUPLICATE || verb == DO_CRASH ||
           verb == DO_PARTITION || verb == DO_FUSE;
}

typedef enum {
    EXPECT_ORDER,
    EXPECT_MESSAGES,
    EXPECT_VIOLATION,
    EXPECT_INSIDE,
    EXPECT_WAITING,
    EXPECT_DECIDE,
    EXPECT_BLOCKED
} expectation_kind;

typedef struct {
    expectation_kind kind;
    int line;
    const char *text; /* as written */
    lmx_group ranks;
    lmx_group decision;
    int type;
    int64_t count;
    property violated;
} expectation;

typedef struct {
    int from, to, ticks;
} link_latency;

enum { TICKS_EACH_STEP, TICKS_EACH_EVENT };
extern const char *const tick_names[];

typedef struct {
    const char *origin;      /* the file, for errors; may be NULL */
    const char *loaded_from; /* the plug-in, if any */
    const char *title;
    lmx_spec spec;
    int size;
    const char **names; /* ended by NULL */
    struct named_rank *by_name;
    lmx_layout layout;
    bool own_layout;
    int latency;
    int ticks; /* TICKS_EACH_STEP or TICKS_EACH_EVENT */
    LMX_ARRAY(link_latency) latencies;
    int timeout;   /* the delay that processes assume; 0 for the true one */
    int *values;   /* by rank: proposals or votes; NULL if no line gives any */
    int **lies;    /* by rank and then receiver; NULL for the loyal, or if all are */
    int jitter;    /* a generated workload adds up to this many ticks to each message, */
    uint64_t seed; /* at random */
    LMX_ARRAY(scenario_step) steps;
    LMX_ARRAY(expectation) expectations;
    lmx_arena memory;
} scenario;

/* What the command line says instead of the file. */
typedef struct {
    const char *spec;
    const char *loaded_from;
    bool keeps_options; /* of a file that names the same algorithm */
} scenario_overrides;

bool scenario_set_spec(scenario *s, const char *text, lmx_error *error);
/* As P0, P1 and so on. */
void scenario_name_processes(scenario *s, int size);
/* Whether its algorithm can run with so many processes. */
bool scenario_fits(const scenario *s, lmx_error *error);
void scenario_free(scenario *s);

/* Opens the node of one process, with its state, value and lies, and the delay that it assumes. */
void scenario_open_node(const scenario *s, lmx_node *node, int rank);
void scenario_close_node(lmx_node *node);
bool scenario_has_faults(const scenario *s);
/* The index of the first "branch" line at or after this step, or else the number of steps. */
size_t scenario_next_branch(const scenario *s, size_t from);
/* How many steps are known when time begins to pass. */
size_t scenario_known_at_first(const scenario *s);
int scenario_value(const scenario *s, int rank);
static inline const lmx_family_facts *scenario_family(const scenario *s)
{
    return &lmx_families[s->spec.algorithm->family];
}

/* Puts "file:line: " before the error, and returns false. */
bool scenario_blame(const scenario *s, int line, lmx_error *error);

#endif
