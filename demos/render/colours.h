/* The colours of message types. The types of one run differ, as far as there are colours. Where
 * that allows, a type of a built-in algorithm has the same colour in every run. */
#ifndef LMX_COLOURS_H
#define LMX_COLOURS_H

#include "trace/run.h"

enum { TYPE_COLOURS = 10 };

/* For each colour, the type that has it, or NULL. */
typedef struct {
    const char *types[TYPE_COLOURS];
} palette;

palette palette_of(const lmx_run *run);
/* From 0 to TYPE_COLOURS - 1. */
int type_colour(const palette *colours, const char *name);

#endif
