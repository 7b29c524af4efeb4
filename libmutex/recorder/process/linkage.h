/* Some ways to link a program hide its calls from the recorder, or the recorder's wrappers from the
 * program. This detects them, so that a verdict does not rest on a recording with gaps. */
#ifndef LMX_RECORDER_LINKAGE_H
#define LMX_RECORDER_LINKAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Before main: a C++ library inside the program must not give cout a buffer of its own. */
void linkage_keep_streams_in_step(void);

/* The rest are for between call_begin and call_end. */

/* Records a doubt if this write may be such a buffer after all. */
void linkage_check_write(const void *text, size_t bytes);
/* Records a doubt if Fortran's MPI calls are loaded, and says whether they are. */
bool linkage_check_fortran(void);
/* Records it if another PMPI tool and the recorder want the same calls. */
void linkage_check_tools(void);

/* Ends the process if the program's MPI is not the recorder's. */
void linkage_require_same_mpi(const void *caller);

#endif
