/* What each code of libmutex.h means, and what an error does. */
#ifndef LMX_CODES_H
#define LMX_CODES_H

#include "base/error.h"

#include <libmutex.h>

/* The text of lmx_last_error. */
lmx_error *lmx_thread_error(void);

/* Hands an error to a handler that the program wrote, by way of this communicator. */
void lmx_call_user_handler(MPI_Comm comm, int code, const char *call);

#endif
