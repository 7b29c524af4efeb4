/* Bringing the ranks' figures together as MPI ends.
 *
 * A rank that has never made a lock does not come by the library then, and a dead one never does.
 * So messages are used only if some lock has had every rank, and no rank can die alone. Otherwise
 * the figures go through files (spool.h).
 */
#ifndef LMX_REPORT_GATHER_H
#define LMX_REPORT_GATHER_H

#include "mpi/engine/port.h"

/* Collective, for the creation of a lock, whether this rank wants a report or not. */
void lmx_report_meet(lmx_comm *comm);
/* Once this rank has freed all its locks. */
void lmx_report_end(void);

#endif
