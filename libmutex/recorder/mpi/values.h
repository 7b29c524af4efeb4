/* The first few values of a message. */
#ifndef LMX_RECORDER_VALUES_H
#define LMX_RECORDER_VALUES_H

#include "trace/tape_format.h"

#include <mpi.h>
#include <stdbool.h>

/* Returns how many bytes of *values it has filled. */
size_t values_take(tape_values *values, const void *buffer, MPI_Count count, MPI_Datatype type);

/* Whether its bytes in memory are those in a message. */
bool values_are_plain(MPI_Datatype type);

/* The same data, but never at MPI_BOTTOM, which MPICH's MPI_Pack refuses. */
typedef struct {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    bool is_made;
} packable;

packable values_packable(const void *buffer, MPI_Count count, MPI_Datatype type);
void values_release(packable *data);

#endif
