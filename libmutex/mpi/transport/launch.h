/* What the launcher says that it started. One that does not match the MPI library starts N copies
 * of "rank 0 of 1", silently. */
#ifndef LMX_LAUNCH_H
#define LMX_LAUNCH_H

#include "base/error.h"

/* The rank that a launcher gave this process, or -1 if none started it. Works before MPI_Init. */
int lmx_launched_rank(void);

/* How many processes it says that it started, or -1. */
int lmx_launched_count(void);

/* Whether this was started from the shell of `srun --pty`. It has inherited that shell's rank. */
bool lmx_in_slurm_shell(void);

/* MPI must be running. If the launch is wrong, the error names the fix. */
bool lmx_launch_is_sound(lmx_error *error);

#endif
