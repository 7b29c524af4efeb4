/* Whether mpirun or srun started this process and, if not, starting mpirun. */
#ifndef LMX_LAUNCHER_H
#define LMX_LAUNCHER_H

#include "core/text.h"
#include "trace/run.h"

/* Both work before MPI_Init. */
bool launcher_present(void);
int launcher_rank(void);

/* Whether another lmx started this one, and wants only the events. */
bool launcher_relaying(void);

/* The command that runs these arguments on this many ranks, as a user would type it. */
void launcher_suggest(char **argv, int ranks, lmx_error *error);

/* "mpirun", "srun" or the like. */
const char *launcher_name(void);
/* The tasks of the Slurm allocation that this runs in; 0 if that is not known. */
int launcher_allocation(void);
/* Runs this program again on so many ranks, and gives its exit status. */
bool launcher_run(char **argv, int ranks, int *status, lmx_error *error);

/* Runs this program again on run->size ranks, hands it the scenario's text, and adds the events
 * that it reports to `run`. */
bool launcher_relay(char **argv, const lmx_text *scenario_text, lmx_run *run, lmx_error *error);

/* The other side of that. */
bool launcher_take_scenario(lmx_text *text, lmx_error *error);
void launcher_report(const lmx_run *run);

#endif
