/* The MPI job that this process is part of. None of this needs MPI_COMM_WORLD, which a program
 * that uses MPI-4 sessions does not have. */
#ifndef LMX_JOB_H
#define LMX_JOB_H

#include "base/error.h"

#include <mpi.h>

/* True in the child of a process that has made a lock. Such a child is no rank, and must not call
 * MPI. */
extern bool lmx_is_forked;

/* Whether this is a rank that has called MPI_Init, and has not called MPI_Finalize. */
bool lmx_world_is_up(void);
/* Whether this may be a communicator from a session. */
bool lmx_may_be_from_session(MPI_Comm comm);

/* The lowest thread level of the program's sessions; -1 if none is known. */
extern int lmx_session_thread_level;
/* Like MPI_Query_thread, which in Open MPI knows nothing of sessions. */
int lmx_query_thread(int *level);

/* This process's place among all of the job. MPI must be running. */
int lmx_world_rank(void);
int lmx_world_size(void);
/* The same for each rank of `comm`, or MPI_UNDEFINED. The caller frees them. */
int *lmx_world_ranks(MPI_Comm comm);

/* Such as "Open MPI v4.1.4". */
void lmx_name_mpi(char *text, size_t room);
/* Ends the process if it runs with another kind of MPI than libmutex was built with. */
void lmx_require_same_mpi(void);
/* Whether this error handler ends the job. */
bool lmx_is_fatal(MPI_Errhandler handler);
/* Adds MPI's own words for an error code. */
void lmx_append_mpi_error(lmx_error *error, int code);

/* NULL if it is unset or empty. */
const char *lmx_environment(const char *name);

/* Prints a line that names this rank. */
void lmx_warn(const char *format, ...) LMX_PRINTF(1, 2);
/* `comm` is any communicator that is alive, or MPI_COMM_NULL. */
void lmx_abort_job(MPI_Comm comm) __attribute__((noreturn));

#endif
