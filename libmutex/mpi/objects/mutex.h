/* For the objects that belong to a mutex. */
#ifndef LMX_MUTEX_H
#define LMX_MUTEX_H

#include "mpi/lock/handles.h"

extern const lmx_handle_kind lmx_mutex_kind;

#endif
