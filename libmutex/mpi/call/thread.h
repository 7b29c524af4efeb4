/* What the library keeps for each thread of the program. */
#ifndef LMX_THREAD_H
#define LMX_THREAD_H

#include <stdbool.h>
#include <stdint.h>

/* Unlike a pthread_t, it is never given to a second thread. */
typedef uint64_t lmx_thread_id;

typedef struct {
    lmx_thread_id id;             /* 0 until its first call */
    int requests;                 /* at least as many as the locks that it holds or has asked for */
    bool returns_error;           /* see lmx_return_next_error */
    struct lmx_turn *spare_turns; /* a list, so that asking for a lock allocates nothing */
    const void *caller;           /* of the call that is taking a lock; see mpi/report/sites.h */
} lmx_thread;

extern _Thread_local lmx_thread lmx_this_thread;

/* Gives the calling thread its id, and watches for its end. Needs the engine's mutex. */
void lmx_thread_begin(void);

/* If set, a thread calls it as it ends. */
extern void (*lmx_on_thread_end)(void);

#endif
