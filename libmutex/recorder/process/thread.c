#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for gettid */
#include "recorder/process/thread.h"

#include "base/random.h"
#include "recorder/process/pauses.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define EAGER_TIME (500 * LMX_MICROSECOND)
#define LAST_MESSAGES (20 * LMX_MILLISECOND)
#define LONGEST_BREATH LMX_MILLISECOND

enum { BREATH_SHARE = 16, SHAKEN_ONE_IN = 3, SHAKE_SCALES = 6 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int contenders;
static const program_thread *_Atomic finalizer, *alone_in_mpi;
static pthread_key_t on_exit_key;
static uint64_t shake_seed;
static int longest_delay; /* in microseconds; 0 without --shake */

/* Returns whether it had to wait. */
static bool lock(void)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &self.cancel_state);
    if (pthread_mutex_trylock(&mutex) == 0)
        return false;
    contenders++;
    pthread_mutex_lock(&mutex);
    contenders--;
    return true;
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(self.cancel_state, NULL);
}

static void unlist(void *unused)
{
    if (!recording)
        return;
    self.inside = true;
    lock();
    if ((*self.link = self.next))
        self.next->link = self.link;
    unlock();
    self.inside = false;
}

static void enlist(void)
{
    static bool has_key;
    has_key = has_key || pthread_key_create(&on_exit_key, unlist) == 0;
    pthread_setspecific(on_exit_key, &self);
    self.id = gettid();
    self.link = &threads;
    if ((self.next = threads))
        threads->link = &self.next;
    threads = &self;
}

bool call_begin(void)
{
    if (!recording || self.inside)
        return false;
    self.inside = true;
    self.now = writer_now();
    pause_may_end(call_longest_delay());
    if (lock())
        self.now = writer_now();
    self.began = self.now;
    if (!self.id)
        enlist();
    return true;
}

void call_end(void)
{
    self.blocked = false;
    unlock();
    self.inside = false;
    if (self.owes_delay)
        call_shake();
    pause_may_begin();
}

static void wait_for_turn_in_mpi(void)
{
    while (alone_in_mpi || (finalizer && finalizer != &self)) {
        unlock();
        while (finalizer)
            pause();
        lmx_sleep(LONGEST_BREATH);
        lock();
        self.now = writer_now();
    }
}

void call_breathe(void)
{
    lmx_nanoseconds waited = self.now - self.began;
    unlock();
    if (waited > EAGER_TIME)
        lmx_sleep(waited / BREATH_SHARE < LONGEST_BREATH ? waited / BREATH_SHARE : LONGEST_BREATH);
    else if (contenders)
        sched_yield();
    lock();
    self.now = writer_now();
    wait_for_turn_in_mpi();
}

void call_step_out(bool alone)
{
    alone_in_mpi = alone ? &self : NULL;
    unlock();
}

void call_step_in(void)
{
    lock();
    self.now = writer_now();
    alone_in_mpi = NULL;
}

bool mpi_call_begin(void)
{
    if (!writer_header || !call_begin())
        return false;
    wait_for_turn_in_mpi();
    if (!finalizer)
        return true;
    call_end();
    return false;
}

void call_park_others(void)
{
    bool alone = true;
    for (const program_thread *other = threads; other; other = other->next)
        alone &= other == &self || !other->number || other->ignored;
    for (lmx_nanoseconds since = self.now;
         !alone && self.now - since < LAST_MESSAGES + 2 * call_longest_delay();)
        call_breathe();
    finalizer = &self;
}

/* Each seed has its own scale, from 1 ms to 32, since programs differ in their pace. */
void call_set_seed(uint64_t seed, int rank)
{
    longest_delay = 1000 << seed % SHAKE_SCALES;
    shake_seed = lmx_hash(&rank, sizeof rank, seed);
}

lmx_nanoseconds call_longest_delay(void)
{
    return longest_delay * LMX_MICROSECOND;
}

void call_shake(void)
{
    self.owes_delay = false;
    if (!longest_delay || self.inside)
        return;
    self.dice = self.dice ? self.dice : lmx_scramble(shake_seed + (self.id == getpid()));
    if (lmx_random(&self.dice, SHAKEN_ONE_IN))
        return;
    self.inside = true;
    lmx_sleep(lmx_random(&self.dice, longest_delay) * LMX_MICROSECOND);
    self.inside = false;
}
