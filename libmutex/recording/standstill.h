/* What the threads of a stopped program were waiting for. */
#ifndef LMX_RECORDING_STANDSTILL_H
#define LMX_RECORDING_STANDSTILL_H

#include "recording/events.h"

/* Adds a `wait` event for each thread. It does so only if the recorder has looked at all of them
 * since the last message, since an older look may be out of date. */
void standstill_add_waits(const conversion *c);

#endif
