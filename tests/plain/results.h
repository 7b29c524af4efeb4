/* What each rank has got, printed by rank 0 so that the order is fixed. */
#ifndef LMX_RESULTS_H
#define LMX_RESULTS_H

#include "plain.h"

#include <stdarg.h>
#include <stdbool.h>

enum { ROOM = 4096, MOST_RANKS = 8 };

static char results[ROOM];

static void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

static void note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(results + strlen(results), ROOM - strlen(results), format, values);
    va_end(values);
}

static void print_results(void)
{
    static char all[MOST_RANKS][ROOM];
    MPI_Gather(results, ROOM, MPI_CHAR, all, ROOM, MPI_CHAR, 0, WORLD);
    for (int other = 0; rank == 0 && other < size; other++)
        printf("result %d:%s\n", other, all[other]);
}

#endif
