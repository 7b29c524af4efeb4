/* The program's buffers, and their bytes in a message. */
#ifndef LMX_EXPLORE_DATA_H
#define LMX_EXPLORE_DATA_H

#include "explore/mpi/real.h"

typedef struct {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
} typed_data;

/* Checks the buffer's description, and calls the error handler if it is not valid. */
int data_check(typed_data d, MPI_Comm comm);
size_t data_bytes(typed_data d);
/* The address of the element so many after the first. */
const void *data_at(typed_data d, MPI_Aint elements);

void data_pack(typed_data d, char *bytes);
/* Copies a message's bytes into the buffer, which may have room for more. */
void data_unpack(typed_data d, const char *bytes, size_t count);

/* The same data with a datatype that lasts, since the program may free its own before the request
 * completes. */
typed_data data_hold(typed_data d);
void data_release(typed_data *d);

#endif
