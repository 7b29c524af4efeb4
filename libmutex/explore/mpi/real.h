/* The model of MPI defines the PMPI functions, under the recorder's wrappers. The real MPI, which
 * has one rank, does all that is local: datatypes, reductions, attributes and error handlers. */
#ifndef LMX_EXPLORE_REAL_H
#define LMX_EXPLORE_REAL_H

#include "recorder/process/next.h"

#include "explore/world/schedule.h"

/* Defines the function under both its names. If the recorder wraps it, its wrapper wins. */
#define MODELLED(name, ...) MODELLED_AS(MPI_##name, PMPI_##name, __VA_ARGS__)
#define MODELLED_AS(name, profiled, ...) MODELLED_NAMED(name, profiled, __VA_ARGS__)
#define MODELLED_NAMED(name, profiled, ...)                                                        \
    EXPORTED __typeof__(profiled) name __attribute__((weak, alias(#profiled)));                    \
    EXPORTED int profiled(__VA_ARGS__)

/* The model's own handles count from here. They are cast, since handles are pointers in some MPIs
 * and numbers in others. */
enum { FIRST_HANDLE = 0x1000 };
#define HANDLE_OF(type, index) ((type)(intptr_t)(FIRST_HANDLE + (index))) /* NOLINT */
#define INDEX_OF(handle) ((size_t)((intptr_t)(handle)-FIRST_HANDLE))

/* Calls the communicator's error handler, which by default ends the run, and returns `code`. */
int mpi_error(MPI_Comm comm, int code, const char *format, ...) LMX_PRINTF(3, 4);

/* In the server. */
void errors_prepare(void);

#endif
