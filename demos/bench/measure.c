/* The experiments. docs/performance.md says what each figure means. */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REENTRY_BATCH = 16 };

static double samples[MOST_SAMPLES];
static visit visits[MOST_SAMPLES];

/* ---- Counting what leaves the node, through MPI's profiling interface ---- */

static long off_node;

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    off_node += node_count > 1 && to >= 0 && !is_on_my_node(to);
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

/* ---- Helpers ---- */

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double draw(duration d)
{
    return d.exponential ? -d.mean * log(1 - drand48()) : d.mean;
}

static void sleeping_wait(MPI_Request *request)
{
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        sleep_for(0.005);
}

/* ---- The limit ---- */

/* A bare token goes round the first `members` ranks, while the others sleep. */
static void measure_ring(bench *b, figure which, int members)
{
    int laps = members == 2 ? 16 : 2, to = (rank + 1) % members,
        from = (rank + members - 1) % members;
    size_t count = 0;
    MPI_Barrier(WORLD);
    double end = now() + b->window;
    for (long more = rank < members; more;) {
        double start = now();
        more = start < end && count + 1 < MOST_SAMPLES;
        for (int lap = 0; lap < laps; lap++) {
            if (rank != 0)
                MPI_Recv(&more, 1, MPI_LONG, from, 0, WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&more, 1, MPI_LONG, to, 0, WORLD);
            if (rank == 0)
                MPI_Recv(&more, 1, MPI_LONG, from, 0, WORLD, MPI_STATUS_IGNORE);
        }
        samples[count++] = (now() - start) / (laps * members);
    }
    meet(&(lock_kind){.wait = sleeping_wait});
    record_median(&b->limit, which, samples, count);
}

static void measure_receive_cpu(bench *b)
{
    MPI_Barrier(WORLD);
    double before = cpu_seconds();
    if (rank == 0)
        sleep_for(b->long_wait);
    for (int other = 1; rank == 0 && other < size; other++)
        MPI_Send(NULL, 0, MPI_BYTE, other, 0, WORLD);
    if (rank != 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    record(&b->limit, RECEIVE_CPU,
           100 * sum(rank ? cpu_seconds() - before : 0) / b->long_wait / (size - 1));
}

void measure_limit(bench *b, bool first_round)
{
    measure_ring(b, ONE_WAY, 2);
    measure_ring(b, RING_HOP, size);
    if (b->measures & CPU && first_round)
        measure_receive_cpu(b);
}

/* ---- A lock ---- */

/* Ranks 0 and 1 take turns, and rank 1's times count. */
static void measure_uncontended(const bench *b, contender *c)
{
    size_t count = 0;
    meet(c->kind);
    double end = now() + b->window;
    for (int more = rank < 2; more;) {
        if (rank == 1 || count) {
            MPI_Request request;
            MPI_Irecv(&more, 1, MPI_INT, 1 - rank, TURN_TAG, WORLD, &request);
            c->kind->wait(&request);
            if (!more)
                break;
        }
        double start = now();
        c->kind->lock();
        c->kind->unlock();
        samples[count++] = now() - start;
        more = rank == 0 || (start < end && count + 1 < MOST_SAMPLES);
        MPI_Send(&more, 1, MPI_INT, 1 - rank, TURN_TAG, WORLD);
    }
    meet(c->kind);
    record_median(&c->found, UNCONTENDED, samples, count);
}

static void measure_reentry(const bench *b, contender *c)
{
    size_t count = 0;
    meet(c->kind);
    for (double end = now() + b->window, start = 0;
         rank == 1 && start < end && count < MOST_SAMPLES;) {
        start = now();
        for (int i = 0; i < REENTRY_BATCH; i++) {
            c->kind->lock();
            c->kind->unlock();
        }
        samples[count++] = (now() - start) / REENTRY_BATCH;
    }
    meet(c->kind);
    record_median(&c->found, REENTRY, samples, count);
}

static void contend(contender *c, duration section, duration think, double seconds, results *into)
{
    const lock_kind *kind = c->kind;
    clock_reading before = clocks_compare();
    int count = 0;
    /* Rank 0 holds the lock while all start, so that none has it to itself for a while. */
    if (rank == 0)
        kind->lock();
    meet(kind);
    double sent = kind->messages ? kind->messages() : 0, end = now() + seconds;
    off_node = 0;
    if (rank == 0) {
        sleep_for(0.001);
        kind->unlock();
    }
    for (double time = now(); count == 0 || (time < end && count < MOST_SAMPLES); count++) {
        visit *v = &visits[count];
        v->asked = time;
        kind->lock();
        v->entered = time = now();
        for (double until = time + draw(section); time < until;)
            time = now();
        v->left = time;
        kind->unlock();
        time = now();
        if (think.mean > 0)
            time = spend(kind, time + draw(think));
    }
    meet(kind);
    double messages = kind->messages ? kind->messages() - sent : 0, crossing = (double)off_node;
    c->found.overlaps += referee(visits, count, before, into);
    if (into && kind->messages) {
        double entries = sum(count);
        record(into, MESSAGES, sum(messages) / entries);
        record(into, OFF_NODE, sum(crossing) / entries);
    }
}

static void measure_load(const bench *b, contender *c)
{
    contend(c, b->section, b->think, 3 * b->window, &c->found);
    /* Sections that are shorter than the doubt between two nodes' clocks could overlap unseen. */
    double doubt = clocks_compare().error;
    MPI_Allreduce(MPI_IN_PLACE, &doubt, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    if (b->section.mean < 10 * doubt)
        contend(c, (duration){10 * doubt}, (duration){0}, b->window, NULL);
}

static void measure_guarded(const bench *b, contender *c)
{
    results found = {0};
    ours_guard();
    contend(c, b->section, b->think, 3 * b->window, &found);
    record(&c->found, GUARDED_HANDOFFS, found.values[HANDOFFS][0]);
}

static void measure_cpu(const bench *b, contender *c)
{
    if (rank == 0)
        c->kind->lock();
    meet(c->kind);
    double before = cpu_seconds();
    if (rank == 0)
        sleep_for(b->long_wait);
    else
        c->kind->lock();
    double waiting = rank ? cpu_seconds() - before : 0;
    c->kind->unlock();
    meet(c->kind);

    sleep_for(b->long_wait / 2);
    before = cpu_seconds();
    sleep_for(b->long_wait / 2);
    double idle = cpu_seconds() - before;
    meet(c->kind);
    MPI_Allreduce(MPI_IN_PLACE, &idle, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    record(&c->found, IDLE_CPU, 100 * idle / (b->long_wait / 2));
    record(&c->found, WAITING_CPU, 100 * sum(waiting) / b->long_wait / (size - 1));
}

void measure_lock(const bench *b, contender *c, bool first_round)
{
    char spec[sizeof c->name + 32];
    snprintf(spec, sizeof spec, "%s progress=%s", c->name, c->progress);
    c->kind->open(spec);
    meet(c->kind);
    if (b->measures & LATENCY) {
        measure_uncontended(b, c);
        measure_reentry(b, c);
    }
    if (b->measures & LOAD)
        measure_load(b, c);
    if (b->measures & BUSY)
        measure_busy_holder(c);
    if (b->measures & WAITING_RANK)
        measure_waiting_rank(c);
    if (b->measures & BUSY_THREAD)
        measure_busy_thread(b, c);
    if (b->measures & CPU && first_round)
        measure_cpu(b, c);
    if (b->measures & GUARDED && c->kind == &ours)
        measure_guarded(b, c);
    meet(c->kind);
    c->kind->close();
    if (b->measures & TABLE && (c->kind == &ours || c->kind == window_locks))
        measure_table(b, c, spec);
    if (b->measures & SHARING && (c->kind == &ours || c->kind == window_locks))
        measure_sharing(b, c);
    if (b->measures & COUNTER && (c->kind == &ours || c->kind == window_locks))
        measure_counter(b, c, spec);
    if (b->measures & RANGES && (c->kind == &ours || c->kind->set_range))
        measure_ranges(b, c);
    if (b->measures & LARGE && c->kind == &ours)
        measure_large_data(c, spec);
    if (b->measures & CREATE && c->kind == &ours)
        measure_creation(c, spec);
}
