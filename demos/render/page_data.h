/* What the viewer reads: a run's JSON lines as one JSON array, safe inside a script element. Each
 * event also has its `column` and its `words`, and a step its `sends`, as the timeline phrases
 * them. */
#ifndef LMX_PAGE_DATA_H
#define LMX_PAGE_DATA_H

#include "verify/verify.h"

enum { PAGE_MOST_EVENTS = 200000, PAGE_MOST_PROCESSES = 128 };

/* With no verdict, there is no summary. */
void page_data_add(lmx_text *out, const lmx_run *run, const run_verdict *verdict);

#endif
