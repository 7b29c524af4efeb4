#include "sim/measure.h"

#include "base/random.h"
#include "sim/play.h"
#include "verify/verify.h"

/* A message takes many ticks, so that the pause of an idle token hardly counts. */
enum {
    T = 100,
    HOLD = 3 * T,
    LONE_ENTRIES = 400,
    PAIRS = 100,
    MESSAGES_OF_A_RUN = 600000,
    MOST_ROUNDS = 10
};

const char *const load_names[] = {"low", "high", NULL};

static void add_request(scenario *s, int tick, int rank, int hold)
{
    scenario_step step = scenario_step_of(DO_REQUEST, rank);
    step.tick = tick;
    step.hold = hold;
    LMX_PUSH(s->steps, step);
}

/* A time after which one request has surely been served: enough for it, and for its answer, to pass
 * every process twice. */
static int quiet_time(const scenario *s)
{
    return (4 * s->size + 10) * T;
}

/* Returns `wanted`, or fewer if the run would have too many messages. An entry may cost up to three
 * for each process. */
static int entries_within_reach(const scenario *s, int wanted)
{
    int most = MESSAGES_OF_A_RUN / (3 * s->size);
    return wanted < most ? wanted : most;
}

void scenario_add_load(scenario *s, load_level load)
{
    uint64_t seed = 1;
    s->latency = T;
    s->steps.count = 0;
    for (int i = 0; load == LOW_LOAD && i < entries_within_reach(s, LONE_ENTRIES); i++)
        add_request(s, (i + 1) * quiet_time(s), lmx_random(&seed, s->size), HOLD);
    int rounds = entries_within_reach(s, MOST_ROUNDS * s->size) / s->size;
    for (int i = 0; load == HIGH_LOAD && i < (rounds > 2 ? rounds : 2) * s->size; i++)
        add_request(s, quiet_time(s) + lmx_random(&seed, T), i % s->size, HOLD);
}

/* The delay from an exit to the next entry can be measured only if somebody waits, and under low
 * load nobody does. So this adds requests in pairs, for a run of its own. */
static void add_pairs(scenario *s)
{
    uint64_t seed = 1;
    s->steps.count = 0;
    for (int i = 0; i < entries_within_reach(s, 2 * PAIRS) / 2; i++) {
        int holder = lmx_random(&seed, s->size), start = (4 * i + 1) * quiet_time(s);
        add_request(s, start, holder, 2 * quiet_time(s));
        add_request(s, start + quiet_time(s),
                    (holder + 1 + lmx_random(&seed, s->size - 1)) % s->size, HOLD);
    }
}

typedef struct {
    bool waits;
    double since;
    int overtaken;
} waiter;

static void read_times(const lmx_run *run, measurement *result)
{
    waiter *all = lmx_allocate((size_t)run->size, sizeof *all);
    double responses = 0, delays = 0, left_at = -1;
    int entries = 0, hand_offs = 0, waiting = 0;
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_REQUEST) {
            all[event->rank] = (waiter){true, event->time};
            waiting++;
        }
        if (event->kind == LMX_EVENT_EXIT)
            left_at = waiting ? event->time : -1;
        if (event->kind != LMX_EVENT_ENTER)
            continue;
        waiter *own = &all[event->rank];
        own->waits = false;
        waiting--;
        entries++;
        responses += event->time - own->since;
        hand_offs += left_at >= 0;
        delays += left_at >= 0 ? event->time - left_at : 0;
        left_at = -1;
        result->overtaking =
            own->overtaken > result->overtaking ? own->overtaken : result->overtaking;
        for (waiter *other = all; other < all + run->size; other++)
            other->overtaken += other->waits && other->since + T <= own->since;
    }
    result->response = entries ? responses / entries / T : 0;
    result->delay = hand_offs ? delays / hand_offs / T : -1;
    free(all);
}

static bool measure_run(const scenario *s, measurement *result, lmx_error *error)
{
    world w;
    lmx_run run;
    bool ran = world_simulate(&w, s, &run, error);
    world_close(&w);
    if (ran) {
        run_verdict verdict;
        verify_run(&run, &verdict);
        const lock_verdict *lock = &verdict.locks[0];
        result->failed = verdict_has_failure(&verdict);
        result->messages =
            lock->entries ? (double)(lock->messages - lock->setup_messages) / (double)lock->entries
                          : 0;
        read_times(&run, result);
        verdict_free(&verdict);
    }
    run_free(&run);
    return ran;
}

bool measure(scenario *s, load_level load, measurement *result, lmx_error *error)
{
    measurement pairs = *result = (measurement){0};
    scenario_add_load(s, load);
    if (!measure_run(s, result, error))
        return false;
    if (load == HIGH_LOAD)
        return true;
    add_pairs(s);
    bool ran = measure_run(s, &pairs, error);
    result->delay = pairs.delay;
    result->failed |= pairs.failed;
    return ran;
}
