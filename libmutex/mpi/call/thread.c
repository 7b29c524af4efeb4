#include "mpi/call/thread.h"

#include <mpi.h>
#include <pthread.h>

_Thread_local lmx_thread lmx_this_thread;
void (*lmx_on_thread_end)(void);

/* Under SMPI, the ranks are not real threads, and would use up the keys of their one process. */
#ifndef SMPI_H
static pthread_key_t key;
static char first_round, second_round;

/* The program's own destructors may yet unlock, so this one waits for a second round of them. */
static void on_end(void *round)
{
    if (round == &first_round)
        pthread_setspecific(key, &second_round);
    else if (lmx_on_thread_end)
        lmx_on_thread_end();
}

static void watch_for_end(void)
{
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, on_end) == 0;
    if (has_key)
        pthread_setspecific(key, &first_round);
}
#else
static void watch_for_end(void) {}
#endif

void lmx_thread_begin(void)
{
    static lmx_thread_id last;
    lmx_this_thread.id = ++last;
    watch_for_end();
}
