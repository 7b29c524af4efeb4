/* A launcher that does not match the MPI library starts N copies of "rank 0 of 1", silently. */
#ifndef LMX_LAUNCH_H
#define LMX_LAUNCH_H

#include "core/error.h"

/* MPI must be running. If the launch is wrong, the error names the fix. */
bool lmx_launch_is_sound(lmx_error *error);

/* Such as "Open MPI v4.1.4". */
void lmx_name_mpi(char *text, size_t room);

#endif
