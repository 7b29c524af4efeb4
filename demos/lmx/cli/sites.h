/* From the addresses in a recording to files and lines, with binutils' addr2line. */
#ifndef LMX_CLI_SITES_H
#define LMX_CLI_SITES_H

#include "recording/match.h"
#include "trace/run.h"

/* Fills in each rank's sites, and the run's sources. A program that has changed since gets none. */
void sites_resolve(job_recording *job, lmx_run *run);

#endif
