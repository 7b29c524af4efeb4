/* Where LMX_REPORT sends the job's report. */
#ifndef LMX_REPORT_OUTPUT_H
#define LMX_REPORT_OUTPUT_H

#include "base/error.h"
#include "report/figures.h"

/* "-", a full path, or NULL if no report is wanted. */
const char *lmx_report_target(void);
/* True too if none is wanted. */
bool lmx_report_can_be_written(lmx_error *error);
/* Settles it, and names its sites. A file appears whole, or else there is a warning and the table
 * is printed. */
void lmx_report_deliver(lmx_report *report);

#endif
