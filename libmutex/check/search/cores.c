#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for _SC_NPROCESSORS_ONLN */
#include "check/search/cores.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    void (*work)(void *argument, int part);
    void *argument;
    atomic_int next;
} job;

static void *take_parts(void *shared)
{
    job *j = shared;
    for (int part; (part = j->next++) < PARTS;)
        j->work(j->argument, part);
    return NULL;
}

void on_every_core(void (*work)(void *argument, int part), void *argument)
{
    job j = {work, argument};
    pthread_t helpers[PARTS];
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    int count = 0;
    while (count + 1 < cores && count < PARTS &&
           pthread_create(&helpers[count], NULL, take_parts, &j) == 0)
        count++;
    take_parts(&j);
    while (count)
        pthread_join(helpers[--count], NULL);
}
