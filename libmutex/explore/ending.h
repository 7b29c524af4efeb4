/* How a run ends. These are for the server. */
#ifndef LMX_EXPLORE_ENDING_H
#define LMX_EXPLORE_ENDING_H

/* A rank's process has ended with this status of waitpid. Unless that is a fault, the others go on.
 */
void ending_of_rank(int rank, int status);
/* Says in each recording what its threads were waiting for. */
void ending_describe(void);

#endif
