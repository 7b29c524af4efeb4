/* The colour of a message type follows from its name alone, so it is the same everywhere. */
#ifndef LMX_COLOURS_H
#define LMX_COLOURS_H

enum { TYPE_COLOURS = 10 };

/* From 0 to TYPE_COLOURS - 1. The types of one built-in algorithm differ, as far as there are
 * colours. */
int type_colour(const char *name);

#endif
