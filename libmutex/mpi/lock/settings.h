/* From a program's spec and the environment to all that a lock is created with. */
#ifndef LMX_SETTINGS_H
#define LMX_SETTINGS_H

#include "core/spec.h"

/* `size` is the number of ranks. */
bool lmx_settle_spec(lmx_spec *spec, const char *text, lmx_family family, int units, int size,
                     lmx_error *error);

#endif
