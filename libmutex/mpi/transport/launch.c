#include "mpi/transport/launch.h"

#include "base/text.h"
#include "mpi/transport/job.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    const char *variable;
    int value;
} reading;

static reading rank = {NULL, -1}, count = {NULL, -1};
static bool in_slurm_shell;

static reading first_of(const char *const *variables)
{
    for (int64_t value; *variables; variables++)
        if (getenv(*variables) && lmx_parse_number(getenv(*variables), 0, INT32_MAX, &value))
            return (reading){*variables, (int)value};
    return (reading){NULL, -1};
}

/* The shell itself leads its session. What srun starts from that shell has the shell's variables
 * too, but not its terminal. */
static bool inherited_from_slurm_shell(void)
{
    if (!getenv("SLURM_PTY_PORT") || getenv("OMPI_COMM_WORLD_RANK") || getenv("MPI_LOCALRANKID") ||
        getsid(0) == getpid())
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

/* Before main, since a process that starts MPI alone may overwrite these. The nearest launcher
 * comes first: an mpirun may start its daemons as a Slurm step. SLURM_NTASKS and SLURM_PROCID are
 * no sign by themselves, since a batch script has them too. */
__attribute__((constructor)) static void read_environment(void)
{
    in_slurm_shell = inherited_from_slurm_shell();
    if (in_slurm_shell)
        return;
    count = first_of((const char *[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS",
                                      "SLURM_STEP_NUM_TASKS", NULL});
    rank = first_of((const char *[]){"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK",
                                     count.value > 1 ? "SLURM_PROCID" : NULL, NULL});
}

int lmx_launched_rank(void)
{
    return rank.value;
}

int lmx_launched_count(void)
{
    return count.value;
}

bool lmx_in_slurm_shell(void)
{
    return in_slurm_shell;
}

bool lmx_launch_is_sound(lmx_error *error)
{
    if (lmx_world_size() > 1 || (count.value < 2 && rank.value < 1))
        return true;
    char library[80];
    lmx_name_mpi(library, sizeof library);
    if (count.value > 1)
        lmx_error_set(error, "wrong launch: %d processes were started (%s)", count.value,
                      count.variable);
    else
        lmx_error_set(error, "wrong launch: several processes were started (this has %s=%d)",
                      rank.variable, rank.value);
    lmx_error_append(
        error,
        ", but each is rank 0 of 1, and would "
        "hold every lock. The launcher does not match this program's MPI (%s): use that "
        "MPI's own mpirun, or srun --mpi=pmix for Open MPI, or srun --mpi=pmi2 for MPICH",
        library);
    return false;
}
