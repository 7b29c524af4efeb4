/* Wrappers for the calls that the recorder cannot follow. Those that take a count are in
 * counted.c. */
#include "recorder/mpi/unmodelled.h"

#define NAMED(name, parameters, arguments) UNMODELLED(name, P##name, #name, parameters, arguments)

/* clang-format off */
NAMED(MPI_Win_create_dynamic, (MPI_Info a, MPI_Comm b, MPI_Win *c), (a, b, c))
NAMED(MPI_Win_lock, (int a, int b, int c, MPI_Win d), (a, b, c, d))
NAMED(MPI_Win_lock_all, (int a, MPI_Win b), (a, b))
NAMED(MPI_Win_fence, (int a, MPI_Win b), (a, b))
NAMED(MPI_Win_start, (MPI_Group a, int b, MPI_Win c), (a, b, c))
NAMED(MPI_File_open, (MPI_Comm a, const char *b, int c, MPI_Info d, MPI_File *e), (a, b, c, d, e))
NAMED(MPI_Intercomm_create, (MPI_Comm a, int b, MPI_Comm c, int d, int e, MPI_Comm *f), (a, b, c, d, e, f))
NAMED(MPI_Comm_accept, (const char *a, MPI_Info b, int c, MPI_Comm d, MPI_Comm *e), (a, b, c, d, e))
NAMED(MPI_Comm_connect, (const char *a, MPI_Info b, int c, MPI_Comm d, MPI_Comm *e), (a, b, c, d, e))
NAMED(MPI_Comm_spawn, (const char *a, char *b[], int c, MPI_Info d, int e, MPI_Comm f, MPI_Comm *g, int h[]), (a, b, c, d, e, f, g, h))
/* clang-format on */
