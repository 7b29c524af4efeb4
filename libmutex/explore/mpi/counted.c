/* The calls that take a count. As in the recorder, the list is read again for MPI 4's large counts.
 */
#include "explore/mpi/collectives.h"
#include "explore/mpi/messages.h"

#define SPREAD(...) __VA_ARGS__

#define COUNTED(name, ...) MODELLED_AS(MPI_##name, PMPI_##name, __VA_ARGS__)
#define COUNT int
#define OFFSET int
#include "explore/mpi/counted_calls.h"

#if MPI_VERSION >= 4
#undef COUNTED
#undef COUNT
#undef OFFSET
#define COUNTED(name, ...) MODELLED_AS(MPI_##name##_c, PMPI_##name##_c, __VA_ARGS__)
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "explore/mpi/counted_calls.h"
#endif
