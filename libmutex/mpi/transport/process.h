/* This process as the system sees it: being forked, and exiting. */
#ifndef LMX_PROCESS_H
#define LMX_PROCESS_H

#include <stdbool.h>

/* In a forked child: whether MPI_COMM_WORLD's error handler would have let the parent go on. */
extern bool lmx_parent_returns_errors;

/* Starts to notice forks; see lmx_is_forked. */
void lmx_watch_forks(void);

/* Ends this process in the one way that Open MPI reports to the other ranks. */
void lmx_die(void) __attribute__((noreturn));
/* From now on, an exit without MPI_Finalize ends in lmx_die. That is better than what exits.h does,
 * since the launcher counts a rank that exits with an error twice, and ends the job too soon. */
void lmx_die_at_exit(void);

#endif
