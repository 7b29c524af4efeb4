/* MPI's start and end. */
#ifndef LMX_EXPLORE_SESSION_H
#define LMX_EXPLORE_SESSION_H

/* In the server: starts the real one. */
void session_prepare(void);

/* Call this at the start of each MPI call. Once the rank has called MPI_Finalize, any other thread
 * of it sleeps here for ever. */
void session_require_running(void);

#endif
