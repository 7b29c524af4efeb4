/* Says on stderr where a run will not do what its scenario seems to ask. */
#ifndef LMX_NOTICES_H
#define LMX_NOTICES_H

#include "sim/world.h"

/* Of a world that has run to its end. */
void tell_notices(const world *w, run_mode mode);

#endif
