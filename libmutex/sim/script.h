/* Writes scenario text: the set-up of a parsed scenario, and lines for steps. */
#ifndef LMX_SCRIPT_H
#define LMX_SCRIPT_H

#include "sim/world.h"

/* All but the title. */
void script_setup(lmx_text *out, const scenario *s);

/* One line, with no newline. It handles the steps of one process, and those of one message. */
void script_step(lmx_text *out, const scenario *s, const scenario_step *step);

typedef struct {
    scenario_step step;
    uint64_t id;    /* of the message, if any */
    bool overtakes; /* an earlier message on its channel */
} choice;

typedef LMX_ARRAY(choice) choice_list;

/* What can happen next, faults aside. The caller frees the list. */
choice_list script_choices(world *w);

#endif
