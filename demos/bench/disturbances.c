/* A lock among ranks that compute, or wait for something else. */
#include "bench.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUSY_TRIES = 3, SPACED_ENTRIES = 200 };
#define BUSY_LOOP 0.2
#define BUSY_DELAY 0.05
#define QUIET_SPELL 0.1
#define ENTRY_GAP 50e-6

/* Rank 0 was the last holder, and computes without a call to MPI while rank 1 asks. */
void measure_busy_holder(contender *c)
{
    double samples[BUSY_TRIES] = {0};
    for (int i = 0; i < BUSY_TRIES; i++) {
        if (rank == 0) {
            c->kind->lock();
            c->kind->unlock();
        }
        meet(c->kind);
        if (rank == 0)
            compute_until(now() + BUSY_LOOP);
        if (rank == 1) {
            sleep_for(BUSY_DELAY + 0.002 * drand48());
            double start = now();
            c->kind->lock();
            samples[i] = now() - start;
            c->kind->unlock();
        }
        meet(c->kind);
    }
    record_median(&c->found, BUSY_HOLDER, samples, BUSY_TRIES);
}

/* After a quiet spell, in which a waiting rank falls asleep. The mean keeps the cost of waking it.
 */
static double spaced_entries(const lock_kind *kind)
{
    sleep_for(QUIET_SPELL);
    double start = now();
    for (int i = 0; i < SPACED_ENTRIES; i++) {
        kind->lock();
        kind->unlock();
        sleep_for(ENTRY_GAP);
    }
    return (now() - start) / SPACED_ENTRIES;
}

/* Rank 1 asks again and again, while the others first poll and then wait. */
void measure_waiting_rank(contender *c)
{
    MPI_Request over;
    meet(c->kind);
    double each = rank == 1 ? spaced_entries(c->kind) : 0;
    MPI_Ibarrier(WORLD, &over);
    for (int done = 0; !done; MPI_Test(&over, &done, MPI_STATUS_IGNORE))
        spend(c->kind, now() + 1e-6);
    record_median(&c->found, POLLING_ANSWER, &each, 1);
    each = rank == 1 ? spaced_entries(c->kind) : 0;
    meet(c->kind);
    record_median(&c->found, WAITING_ANSWER, &each, 1);
}

static void *compute(void *done)
{
    while (!atomic_load((atomic_bool *)done))
        continue;
    return NULL;
}

static void time_entries(const bench *b, contender *c, figure which)
{
    long entries = 0;
    meet(c->kind);
    double start = now();
    for (; now() < start + 10 * b->window; entries++) {
        c->kind->lock();
        c->kind->unlock();
    }
    double each = (now() - start) / (double)entries;
    meet(c->kind);
    record_median(&c->found, which, &each, 1);
}

/* All ranks contend, first alone and then each beside a thread that computes, as with OpenMP. */
void measure_busy_thread(const bench *b, contender *c)
{
    atomic_bool done = false;
    pthread_t thread;
    time_entries(b, c, WITHOUT_THREAD);
    if (pthread_create(&thread, NULL, compute, &done) != 0)
        MPI_Abort(WORLD, EXIT_FAILURE);
    time_entries(b, c, BESIDE_THREAD);
    done = true;
    pthread_join(thread, NULL);
}

/* The holder is killed once the others have fallen asleep, which is the slowest case. */
void measure_kills(const bench *b, contender *c)
{
    const double asleep = 0.2;
    char spec[sizeof c->name + 48];
    lmx_mutex *mutex;
    snprintf(spec, sizeof spec, "%s survive=yes progress=%s", c->name, c->progress);
    lmx_mutex_create(WORLD, spec, &mutex);
    for (int victim = size - 1; victim > 0 && victim >= size - b->rounds; victim--) {
        if (rank == victim)
            lmx_mutex_lock(mutex);
        lmx_barrier(WORLD);
        double death = now() + asleep;
        if (rank == victim) {
            sleep_for(asleep);
            raise(SIGKILL);
        }
        if (rank == 0) {
            lmx_mutex_lock(mutex);
            record(&c->found, AFTER_KILL, 1e3 * (now() - death));
            lmx_mutex_unlock(mutex);
        }
        lmx_barrier(WORLD);
    }
    lmx_mutex_free(&mutex);
}
