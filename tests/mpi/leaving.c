/* Ranks that bail out of their locks, as C++ does for an exception, and those who wait for them. */
#include "cases.h"

#include <pthread.h>
#include <stdbool.h>

static lmx_mutex *mutex;
static lmx_cond *cond;
static int ready;

static void create(void)
{
    mutex = new_mutex(WORLD, NULL);
    ready = 0;
    lmx_mutex_guard(mutex, &ready, sizeof ready);
    lmx_cond_create(mutex, &cond);
}

static void bail_out(void)
{
    lmx_free_async(cond);
    lmx_free_async(mutex);
}

/* Each set of ranks bails out in turn. All then meet in MPI, where no rank can join a free. */
static void then_meeting(void)
{
    for (int leavers = 1; leavers < 1 << size; leavers++) {
        lmx_mutex *outer = new_mutex(WORLD, NULL);
        create();
        count_under(mutex, 0, 1);
        if (leavers >> rank & 1) {
            bail_out();
        } else {
            CHECK_EQUAL(lmx_cond_free(&cond), LMX_OK);
            CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
            CHECK(!cond && !mutex, "a handle is still there");
        }
        MPI_Barrier(WORLD);
        count_under(outer, 0, 1);
        if (leavers % 2)
            lmx_barrier(WORLD);
        CHECK_EQUAL(lmx_mutex_free(&outer), LMX_OK);
        MPI_Barrier(WORLD);
    }
    witness_expect(0, 2L * size * ((1 << size) - 1));
}

static int await_flag(void)
{
    int code = lmx_mutex_lock(mutex);
    while (!ready && code == LMX_OK)
        code = lmx_cond_wait(cond);
    lmx_mutex_unlock(mutex);
    return code;
}

/* Rank 0 never signals. With an argument, it bails out of the condition alone, and finalises. */
static void before_signalling(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    create();
    if (rank == 1) {
        CHECK_EQUAL(await_flag(), LMX_ERR_ABANDONED);
        lmx_cond_free(&cond);
    } else if (arguments[0]) {
        lmx_free_async(cond);
    } else {
        bail_out();
    }
    if (!arguments[0])
        MPI_Barrier(WORLD);
}

static void *signal_late(void *unused)
{
    nap(3500000); /* long enough to be taken for gone */
    lmx_mutex_lock(mutex);
    ready = 1;
    lmx_cond_broadcast(cond);
    lmx_mutex_unlock(mutex);
    return NULL;
}

static void slow_thread(void)
{
    pthread_t thread;
    create();
    bool has_thread = rank == 0 && pthread_create(&thread, NULL, signal_late, NULL) == 0;
    CHECK_EQUAL(await_flag(), LMX_OK);
    if (has_thread)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    return run_case(
        argc, argv,
        (test_case[]){CASE(then_meeting), CASE(before_signalling), CASE(slow_thread), {0}});
}
