/* The first values of a message, for people to read. */
#ifndef LMX_RECORDING_PAYLOAD_H
#define LMX_RECORDING_PAYLOAD_H

#include "base/text.h"
#include "trace/tape_format.h"

/* Adds them to the items of a JSON list, which `items` has so far, without the brackets. */
void payload_add_values(lmx_text *items, const tape_row *send);

#endif
