/* MPI's start and end. */
#ifndef LMX_EXPLORE_SESSION_H
#define LMX_EXPLORE_SESSION_H

/* In the server: starts the real one. */
void session_prepare(void);

/* Before a call. Once its rank has called MPI_Finalize, another thread sleeps here for ever. */
void session_require_running(void);

#endif
