/* --load: a user's algorithm, and a clear end when its code goes wrong. */
#ifndef LMX_PLUGIN_H
#define LMX_PLUGIN_H

#include "cli/options.h"

/* Does nothing with NULL. */
bool plugin_load(const char *path, lmx_error *error);
/* NULL if none is loaded. */
const lmx_algorithm *plugin_algorithm(void);

/* A fault prints a line, and ends the process with status 1. If this is set, it gets that line too.
 */
extern lmx_error *plugin_fault;
extern bool plugin_fault_is_told; /* or else it prints nothing */

/* Says what the steps so far have shown that the algorithm should declare. */
void plugin_give_advice(void);

#endif
