/* Seeded random schedules of one spec, for N = 1 to 17: the properties hold, and the messages are
 * within the bounds of theory. Messages overtake each other unless the algorithm needs FIFO. */
#include "base/random.h"
#include "check.h"
#include "layout/quorums.h"
#include "sim/play.h"
#include "sim/workload.h"
#include "verify/verify.h"

enum { SEEDS = 12, ENTRIES = 3 };

static flight *random_flight(world *w, uint64_t *seed)
{
    flight *f = network_oldest(&w->net);
    for (int skip = lmx_random(seed, (int)w->net.in_flight); skip > 0; skip--)
        for (size_t next = f->number + 1; !(f = w->net.flights.at[next]);)
            next++;
    bool fifo = w->scenario->spec.algorithm->traits & LMX_NEEDS_FIFO;
    return fifo ? network_find(&w->net, f->message.from, f->to, ANY_TYPE, 1) : f;
}

static void random_step(world *w, int *left, uint64_t *seed)
{
    lmx_error error;
    int rank = lmx_random(seed, w->scenario->size);
    const lmx_node *node = &w->processes[rank].actor.node;
    action what = {.verb = DO_INIT, .rank = rank};
    if (w->net.in_flight && lmx_random(seed, 4)) {
        CHECK(world_deliver(w, random_flight(w, seed), &error), "%s", error.text);
    } else if (node->self.phase == LMX_INSIDE) {
        what = (action){DO_EXIT, rank, 0, node->self.held};
    } else if (node->self.phase == LMX_IDLE && left[rank]) {
        bool weighted = !(node->algorithm->traits & LMX_SINGLE_UNITS);
        what =
            (action){DO_REQUEST, rank, 0, weighted ? 1 + lmx_random(seed, node->self.capacity) : 1};
        left[rank]--;
    } else if (node->timer) {
        what.verb = DO_TIMER;
    }
    CHECK(what.verb == DO_INIT || world_act(w, what, &error), "%s", error.text);
}

static void check_counts(const lmx_lock_info *info, const lock_verdict *lock, int size)
{
    double each = (double)lock->messages / (double)lock->order.count;
    CHECK(info->cost.most < 0 || (each >= info->cost.least && each <= info->cost.most),
          "N=%d: %g an entry", size, each);
    if (info->shape == LMX_TREE) {
        CHECK_EQUAL(lock->by_type[run_type_index(info, "INITIALIZE")], size - 1);
        CHECK_EQUAL(lock->by_type[run_type_index(info, "REQUEST")],
                    lock->by_type[run_type_index(info, "PRIVILEGE")]);
        CHECK(each <= 2.0 * (size - 1) + 1, "N=%d: %g an entry", size, each);
    }
    if (info->shape == LMX_RING)
        CHECK(size == 1 ? each == 0 : each >= 1, "N=%d: %g an entry", size, each);
}

static void run_schedule(const scenario *s, uint64_t seed)
{
    world w;
    lmx_run run;
    lmx_error error;
    int left[s->size], requests = 0;
    for (int rank = 0; rank < s->size; rank++)
        left[rank] = ENTRIES;
    CHECK(world_open(&w, s, &run, &error), "%s", error.text);
    for (int steps = 0; requests < ENTRIES * s->size; steps++) {
        CHECK(steps < 1000000, "N=%d: stuck", s->size);
        random_step(&w, left, &seed);
        requests = ENTRIES * s->size;
        for (int rank = 0; rank < s->size; rank++)
            requests -= left[rank];
    }
    CHECK(world_finish(&w, &error), "%s", error.text);
    run_link(&run);
    run_verdict verdict;
    verify_run(&run, &verdict);
    for (int which = 0; which < PROPERTY_COUNT; which++)
        CHECK(!finding_is_failure(&verdict.locks[0].findings[which]), "N=%d: %s", s->size,
              verdict.locks[0].findings[which].text);
    CHECK_EQUAL(verdict.locks[0].order.count, requests);
    check_counts(&run.locks.at[0], &verdict.locks[0], s->size);
    verdict_free(&verdict);
    world_close(&w);
    run_free(&run);
}

int main(int argc, char **argv)
{
    int sizes = 0;
    for (int size = 1; size <= 17; size++) {
        scenario s;
        lmx_error error;
        if (scenario_generate(&s, (scenario_overrides){argv[1]}, size, 0, 0, &error)) {
            for (uint64_t seed = 0; seed < SEEDS; seed++)
                run_schedule(&s, seed);
            sizes++;
        } else {
            CHECK(s.spec.quorums == LMX_BILLIARD, "%s", error.text);
        }
        scenario_free(&s);
    }
    printf("%d sizes\n", sizes);
    return 0;
}
