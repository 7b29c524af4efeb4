/* Sends and receives. If `handle` is NULL, each waits until it is complete. */
#ifndef LMX_EXPLORE_MESSAGES_H
#define LMX_EXPLORE_MESSAGES_H

#include "explore/mpi/requests.h"

typedef enum { STANDARD, BUFFERED, SYNCHRONOUS } send_mode;

int message_send(send_mode mode, bool is_persistent, typed_data d, int to, int tag, MPI_Comm comm,
                 MPI_Request *handle);
int message_receive(bool is_persistent, typed_data d, int from, int tag, MPI_Comm comm,
                    MPI_Request *handle, MPI_Status *status);
int message_receive_matched(typed_data d, MPI_Message *matched, MPI_Request *handle,
                            MPI_Status *status);
int message_exchange(typed_data out, int to, int out_tag, typed_data in, int from, int in_tag,
                     MPI_Comm comm, MPI_Status *status);

/* For MPI_Bsend. */
extern typed_data attached_buffer;

#endif
