/* Where in the program a call is made. Call these between call_begin and call_end. */
#ifndef LMX_RECORDER_SITES_H
#define LMX_RECORDER_SITES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finding the callers too takes microseconds. */
typedef enum { NO_SITES, QUICK_SITES, SITES_WITH_CALLERS } site_depth;

extern site_depth sites_wanted;

/* Before the program starts. */
void sites_prepare(void);
/* The number of the calling site, or 0. A site is recorded the first time that it is met. */
uint32_t site_here(void);

/* Python writes its stack to a descriptor. Returns whether this write is that, and takes it if so.
 */
bool sites_take_write(int descriptor, const void *bytes, size_t count);

#endif
