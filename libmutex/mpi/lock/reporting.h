/* What a lock gives to the report of LMX_REPORT. Without one, these do nothing. */
#ifndef LMX_REPORTING_H
#define LMX_REPORTING_H

#include "mpi/lock/lock.h"

/* For all the sets of one creating call, which are one row. */
void lmx_reporting_open(lmx_lock_set *const *sets, size_t count);
void lmx_reporting_close(const lmx_lock *lock);

#endif
