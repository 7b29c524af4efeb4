/* What the threads of a stopped program were waiting for. */
#ifndef LMX_CALLS_STANDSTILL_H
#define LMX_CALLS_STANDSTILL_H

#include "calls/events.h"

/* Adds a `wait` event for each, unless any thread was sure to go on by itself. */
void standstill_add_waits(const conversion *c);

#endif
