#include "mpi/launch.h"

#include "core/text.h"
#include "mpi/call.h"

#include <stdio.h>

void lmx_name_mpi(char *text, size_t room)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    snprintf(text, room, "%.*s", (int)strcspn(version, ",\n"), version);
    for (char *tab; (tab = strchr(text, '\t'));)
        *tab = ' ';
}

bool lmx_launch_is_sound(lmx_error *error)
{
    /* The nearest launcher first: an mpirun may start its daemons as a Slurm step. SLURM_NTASKS is
     * no sign, since a batch script has it too. */
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                         "SLURM_STEP_NUM_TASKS"};
    int size, which = 0;
    int64_t started;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    while (which + 1 < LMX_LENGTH(counts) && !lmx_environment(counts[which]))
        which++;
    const char *count = lmx_environment(counts[which]);
    if (size > 1 || !count || !lmx_parse_number(count, 2, INT32_MAX, &started))
        return true;
    char library[80];
    lmx_name_mpi(library, sizeof library);
    return lmx_fail(
        error,
        "wrong launch: %s processes were started (%s), but each is rank 0 of 1, and would "
        "hold every lock. The launcher does not match this program's MPI (%s): use that "
        "MPI's own mpirun, or srun --mpi=pmix for Open MPI, or srun --mpi=pmi2 for MPICH",
        count, counts[which], library);
}
