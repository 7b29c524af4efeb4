/* A line's shape is its text with the numbers left out. If a pattern matches no line, the error
 * lists the shapes that the program did print, to help the user mend the pattern. */
#ifndef LMX_RECORDING_SHAPES_H
#define LMX_RECORDING_SHAPES_H

#include "trace/run.h"

static inline bool is_printed_line(const lmx_event *event)
{
    return event->kind == LMX_EVENT_NOTE && event->lock == LMX_NO_LOCK && event->text;
}

/* The error can suggest the two shapes that most likely open and close a section. This says whether
 * it does, and whether as options of the command or as lines of a rules file. */
typedef enum { WITH_NO_OFFER, AS_OPTIONS, AS_RULES } offer_style;

/* Adds the most frequent shapes to a sentence, and that offer. */
void shapes_tell(const lmx_run *run, offer_style style, lmx_error *error);

#endif
