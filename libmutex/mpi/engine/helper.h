/* The thread that answers for a rank whose program is busy elsewhere. */
#ifndef LMX_HELPER_H
#define LMX_HELPER_H

#include <pthread.h>

/* The helper runs while any lock wants it. Returns 0, or why the thread could not start. */
int lmx_helper_retain(void);
void lmx_helper_release(void);
/* Ends it for good, whoever wants it. */
void lmx_helper_dismiss(void);

/* Parking puts the helper to sleep while a thread in a long wait polls in its place. The end of any
 * wait or library call unparks it. */
void lmx_helper_park(void);
void lmx_helper_unpark(void);

/* How many threads the process has beside the helper, MPI's own included. */
int lmx_count_other_threads(void);

/* pthread_create for a thread of the library's, which leaves the program's signals alone. */
int lmx_start_thread(pthread_t *thread, void *(*work)(void *), void *argument);

#endif
