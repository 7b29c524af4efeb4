/* What the threads of a stopped program were waiting for. */
#ifndef LMX_RECORDING_STANDSTILL_H
#define LMX_RECORDING_STANDSTILL_H

#include "recording/events.h"

/* Adds a `wait` event for each, if all were looked at after the last message. */
void standstill_add_waits(const conversion *c);

#endif
