/* Messages that a matched probe has set aside. */
#ifndef LMX_RECORDER_PROBES_H
#define LMX_RECORDER_PROBES_H

#include "recorder/mpi/operation.h"

/* Like call_begin. It hands over the message's receive, which has started; release its `comm`. */
bool probed_call_begin(const MPI_Message *message, operation *op);

#endif
