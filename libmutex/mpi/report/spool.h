/* Gathering the report through files, for a job in which no rank can wait for all the others.
 *
 * Each rank leaves its figures in a folder beside the report. MPI_Finalize returns only once every
 * living rank is in it, so all are there by the time that one exits. The first to exit takes them.
 */
#ifndef LMX_REPORT_SPOOL_H
#define LMX_REPORT_SPOOL_H

#include "report/figures.h"

/* Warns if the figures cannot be left there. */
void lmx_report_spool(const lmx_report *own);

#endif
