/* --load: a user's algorithm, and a clear end when its code goes wrong. */
#ifndef LMX_PLUGIN_H
#define LMX_PLUGIN_H

#include "options.h"

#include <stdio.h>

/* Does nothing without --load. */
bool plugin_load(const options *o, lmx_error *error);
/* NULL if none is loaded. */
const lmx_algorithm *plugin_algorithm(void);

/* Standard output as it was at the start. A plug-in's own printing goes to standard error. */
FILE *results(void);

#endif
