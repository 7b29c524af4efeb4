/* Thousands of runs must not write to the user's files, or see what another run has written. So
 * each file that a run changes is a copy in memory, which its ranks share and which goes with it.
 */
#ifndef LMX_EXPLORE_FILES_H
#define LMX_EXPLORE_FILES_H

#include <stdbool.h>

/* In the server: once, and before each run. */
bool files_prepare(void);
void files_reset(void);

#endif
