/* The first few values of a message. */
#ifndef LMX_RECORD_VALUES_H
#define LMX_RECORD_VALUES_H

#include "trace/calls.h"

#include <mpi.h>

/* Returns how many bytes of *values it has filled. */
size_t values_take(calls_values *values, const void *buffer, MPI_Count count, MPI_Datatype type);

#endif
