#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the name */
#include "mpi/transport/program.h"

#include <errno.h>
#include <stdlib.h>

const char *lmx_program_name(void)
{
#ifdef __linux__
    return program_invocation_short_name;
#else
    return getprogname();
#endif
}
