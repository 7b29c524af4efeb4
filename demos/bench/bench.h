/* lmx-bench: libmutex beside the limit of the network and the locks that MPI programmers use. */
#ifndef LMX_BENCH_H
#define LMX_BENCH_H

#include <libmutex.h>
#include <libmutex/algorithm.h>
#include <stdbool.h>

#define WORLD MPI_COMM_WORLD

enum { MOST_ROUNDS = 99, MOST_CONTENDERS = 64, MOST_SAMPLES = 200000 };
enum { TURN_TAG = 1 };
enum { LATENCY = 1, LOAD = 2, BUSY = 4, CPU = 8, WAITING_RANK = 16, BUSY_THREAD = 32 };
enum { GUARDED = 64, TABLE = 128, SHARING = 256, CREATE = 512, KILL = 1024, COUNTER = 2048 };
enum { RANGES = 4096, LARGE = 8192 };

typedef enum {
    UNCONTENDED,
    REENTRY,
    HANDOFFS,
    ENTRIES,
    RESPONSE_MEDIAN,
    RESPONSE_P99,
    FAIRNESS,
    MESSAGES,
    OFF_NODE,
    BUSY_HOLDER,
    WAITING_CPU,
    IDLE_CPU,
    POLLING_ANSWER,
    WAITING_ANSWER,
    WITHOUT_THREAD,
    BESIDE_THREAD,
    GUARDED_HANDOFFS,
    TABLE_UNIFORM,
    TABLE_SKEWED,
    CREATE_IN_LOOP,
    CREATE_AT_ONCE,
    MOSTLY_READS,
    REREAD_MESSAGES,
    ROOM_MESSAGES,
    POOL_MESSAGES,
    AFTER_KILL,
    TASKS,
    RANDOM_KEYS,
    OVERLAPPING_RANGES,
    LARGE_HANDOFF,
    /* These belong to the launch, not to a lock. */
    ONE_WAY,
    RING_HOP,
    RECEIVE_CPU,
    FIGURES
} figure;

/* Rank 0's. */
typedef struct {
    double values[FIGURES][MOST_ROUNDS];
    int counts[FIGURES];
    long overlaps;
} results;

typedef struct {
    const char *name;
    /* Both are collective. A lock exists only while it is measured. */
    void (*open)(const char *spec), (*close)(void);
    void (*lock)(void), (*unlock)(void);
    void (*wait)(MPI_Request *request); /* as a user of this lock would */
    double (*messages)(void);           /* sent by this rank; may be NULL */
    void (*set_range)(int64_t first, int64_t count, bool takes); /* may be NULL */
} lock_kind;

typedef struct {
    const lock_kind *kind;
    char name[128];
    const char *progress, *theory; /* "" for a peer */
    results found;
} contender;

typedef struct {
    double mean; /* seconds */
    bool exponential;
} duration;

typedef struct {
    duration section, think;
    double window, long_wait; /* seconds */
    int rounds;
    unsigned measures;
    bool csv, threads;
    int count;
    contender contenders[MOST_CONTENDERS];
    results limit;
} bench;

extern int rank, size;

/* ---- options.c ---- */

/* Needs no MPI. Returns NULL, or a message; "" asks for the help. */
const char *read_options(bench *b, int argc, char **argv);
extern const char usage[];

/* ---- locks.c ---- */

extern const lock_kind ours;
/* Collective: from now on `ours` guards 64 bytes, and each holder changes them. */
void ours_guard(void);
extern const lock_kind *const window_locks;
/* Ended by an entry with no name. */
extern const lock_kind peers[];
extern const lock_kind no_lock;
void peers_finish(void);
void plain_wait(MPI_Request *request);

/* ---- clocks.c ---- */

double now(void);
void compute_until(double end);
void sleep_for(double seconds);
double quantile(double *values, size_t count, double share);

/* Collective. */
void nodes_find(void);
extern int node_count;
bool is_on_my_node(int other);

/* This node's clock against rank 0's. The ranks of a node share one clock, so theirs are equal. */
typedef struct {
    double at, offset, error;
} clock_reading;

/* Collective. */
clock_reading clocks_compare(void);

/* ---- referee.c ---- */

typedef struct {
    double asked, entered, left;
} visit;

/* Collective. Puts all the visits on one clock, and gives rank 0 the figures. With no `into`, it
 * only counts overlaps. */
long referee(visit *visits, int count, clock_reading before, results *into);

/* ---- ranks.c ---- */

void record(results *into, figure which, double value);
/* Goes on answering until then, whichever lock it uses. Returns the time. */
double spend(const lock_kind *kind, double until);

/* The rest are collective. */
double sum(double value);
/* Of rank 1's samples. */
void record_median(results *into, figure which, double *seconds, size_t count);
/* A barrier, in which ranks wait as users of this lock would. */
void meet(const lock_kind *kind);

/* ---- measure.c: both are collective ---- */

void measure_limit(bench *b, bool first_round);
void measure_lock(const bench *b, contender *c, bool first_round);

/* ---- disturbances.c: a lock among ranks that do other things. All are collective. ---- */

void measure_busy_holder(contender *c);
void measure_waiting_rank(contender *c);
void measure_busy_thread(const bench *b, contender *c);
/* Kills a rank in each round, so nothing else may follow. */
void measure_kills(const bench *b, contender *c);

/* ---- workloads.c: for `ours`, and the first three for `window_locks`. All are collective. ----
 */

void measure_table(const bench *b, contender *c, const char *spec);
void measure_sharing(const bench *b, contender *c);
void measure_counter(const bench *b, contender *c, const char *spec);
void measure_creation(contender *c, const char *spec);
void measure_large_data(contender *c, const char *spec);

/* What the workloads share. */
typedef struct {
    char text[160];
} spec_text;

spec_text spec_for(lmx_family family, const contender *c);
long operations(const bench *b);
double start_together(const contender *c);
void record_rate(contender *c, figure which, long each, double start);

/* ---- ranges.c ---- */

/* Ended by an entry with no name. */
extern const lock_kind range_peers[];
/* Collective, for `ours` and for those. */
void measure_ranges(const bench *b, contender *c);

/* ---- report.c ---- */

void report(bench *b);

#endif
