/* What MPI_Finalize does about the locks that are left. */
#ifndef LMX_FINALIZE_H
#define LMX_FINALIZE_H

/* Needs no mutex, and does nothing a second time or in a program that has only sessions. */
void lmx_hook_finalize(void);

/* For an MPI in which no other thread may be at work while MPI_Finalize runs. Needs no mutex. */
void lmx_stop_threads(void);

#endif
