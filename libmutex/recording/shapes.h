/* The lines that a program prints, with their numbers left out: help for a pattern that matches
 * none. */
#ifndef LMX_RECORDING_SHAPES_H
#define LMX_RECORDING_SHAPES_H

#include "trace/run.h"

static inline bool is_printed_line(const lmx_event *event)
{
    return event->kind == LMX_EVENT_NOTE && event->lock == LMX_NO_LOCK && event->text;
}

/* How to word the two that are likeliest to open and close a section. */
typedef enum { WITH_NO_OFFER, AS_OPTIONS, AS_RULES } offer_style;

/* Adds the most frequent shapes to a sentence, and that offer. */
void shapes_tell(const lmx_run *run, offer_style style, lmx_error *error);

#endif
