#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for gettid */
#include "record/thread.h"

#include "base/random.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* So much CPU time between two calls is work, and not just the way from one to the next. */
#define WORK LMX_MILLISECOND
/* Reading the CPU time is a system call, so it may be this much out of date. */
#define CPU_SLACK (100 * LMX_MICROSECOND)
/* What it may take to get from the end of the work to the next call. */
#define AFTER_WORK (700 * LMX_MICROSECOND)
#define EAGER_TIME (500 * LMX_MICROSECOND)
#define LAST_MESSAGES (20 * LMX_MILLISECOND)
#define LONGEST_BREATH LMX_MILLISECOND

enum { BREATH_SHARE = 16, MANY_POLLS = 100, SHAKEN_ONE_IN = 3, SHAKE_SCALES = 6 };

_Thread_local program_thread self;
program_thread *threads;
bool recording;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int contenders;
static const program_thread *finalizer;
static pthread_key_t on_exit_key;
static uint64_t shake_seed;
static int longest_delay; /* in microseconds; 0 without --shake */

static void lock(void)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &self.cancel_state);
    if (pthread_mutex_trylock(&mutex) == 0)
        return;
    contenders++;
    pthread_mutex_lock(&mutex);
    contenders--;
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

/* The thread may have lost its core at any point, so this is the earliest that work could end. */
static void notice_work(void)
{
    if (self.now - self.left < WORK)
        return;
    lmx_nanoseconds used =
        lmx_read_clock(CLOCK_THREAD_CPUTIME_ID) - self.cpu - CPU_SLACK - AFTER_WORK;
    if (used >= WORK && self.left + used > self.paused_until)
        self.paused_until = self.left + used;
}

bool call_begin(void)
{
    if (!recording || self.inside)
        return false;
    self.inside = true;
    lock();
    self.now = log_now();
    if (self.id)
        notice_work();
    else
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
    self.left = log_now();
    if (self.left - self.cpu_read > CPU_SLACK) {
        self.cpu = lmx_read_clock(CLOCK_THREAD_CPUTIME_ID);
        self.cpu_read = self.left;
    }
}

static void park_if_late(void)
{
    if (!finalizer || finalizer == &self)
        return;
    unlock();
    for (;;)
        pause();
}

void call_breathe(lmx_nanoseconds since)
{
    lmx_nanoseconds waited = self.now - since;
    unlock();
    if (waited > EAGER_TIME)
        lmx_sleep(waited / BREATH_SHARE < LONGEST_BREATH ? waited / BREATH_SHARE : LONGEST_BREATH);
    else if (contenders)
        sched_yield();
    lock();
    self.now = log_now();
    park_if_late();
}

bool mpi_call_begin(void)
{
    if (!log_header || !call_begin())
        return false;
    park_if_late();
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
         !alone && self.now - since < LAST_MESSAGES + 2 * longest_delay * LMX_MICROSECOND;)
        call_breathe(since);
    finalizer = &self;
}

/* Looking for messages for a long time is a way to pass the time, like a sleep. */
void call_polled(bool for_message)
{
    if (!self.polled) {
        self.first_poll = self.now;
        self.polls = 0;
    }
    self.polled = self.now;
    self.polls += self.polls < MANY_POLLS;
    if (for_message && self.polls == MANY_POLLS && self.now - self.first_poll >= 5 * WORK)
        self.paused_until = self.now;
}

void call_record(calls_record record, const void *data, size_t bytes)
{
    static uint32_t numbered;
    self.number = self.number ? self.number : ++numbered;
    if (self.paused_until)
        log_append((calls_record){CALLS_PAUSE, .thread = self.number, .time = self.paused_until},
                   NULL, 0);
    self.paused_until = 0;
    record.thread = self.number;
    record.time = self.now;
    log_append(record, data, bytes);
}

void call_record_traffic(calls_record record, const void *data, size_t bytes)
{
    call_record(record, data, bytes);
    log_header->active = self.now;
    self.polled = 0;
    atomic_store_explicit(&self.naps, 0, memory_order_relaxed);
}

/* Each seed has its own scale, from 1 ms to 32, since programs differ in their pace. */
void call_set_seed(uint64_t seed, int rank)
{
    longest_delay = 1000 << seed % SHAKE_SCALES;
    shake_seed = lmx_hash(&rank, sizeof rank, seed);
}

bool call_shakes(void)
{
    return longest_delay;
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
