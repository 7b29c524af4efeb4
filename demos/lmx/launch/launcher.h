/* Whether mpirun or srun started this process and, if not, starting mpirun. */
#ifndef LMX_LAUNCH_LAUNCHER_H
#define LMX_LAUNCH_LAUNCHER_H

#include "base/error.h"
#include "base/text.h"

/* Call it first. It returns the arguments without the mark that launcher_start adds. */
char **launcher_take_mark(char **argv);

/* These work before MPI_Init. */
bool launcher_present(void);
int launcher_rank(void);
/* Whether another lmx called the launcher. */
bool launcher_is_lmx(void);

/* After a wrong launch, every copy believes that it is rank 0. Only one should say so. */
bool launcher_reports_wrong_launch(void);
/* Prints lmx_launch_is_sound's error on that one, and returns the exit status. */
int launcher_refuse(lmx_error *error);

/* The command that runs these arguments on this many ranks, as a user would type it. */
void launcher_suggest(char **argv, int ranks, lmx_error *error);
/* In quotes, if a shell would need them. */
void launcher_add_word(lmx_text *line, const char *word);

/* "mpirun", "srun" or the like. */
const char *launcher_name(void);
/* The tasks of the Slurm allocation that this runs in; 0 if that is not known. */
int launcher_allocation(void);

/* Runs this program again on so many ranks. Then call child_wait. */
bool launcher_start(char **argv, int ranks, int input, int output, lmx_error *error);

#endif
