/* For the back ends that run an algorithm. */
#ifndef LMX_BACKEND_ALGORITHM_H
#define LMX_BACKEND_ALGORITHM_H

/* A handler that breaks the rules then ends the job. */
void lmx_abort_on_faults(void);

#endif
