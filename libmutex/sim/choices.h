/* What a person who plays by hand can choose from. */
#ifndef LMX_CHOICES_H
#define LMX_CHOICES_H

#include "sim/world.h"

typedef struct {
    scenario_step step;
    uint64_t id;    /* of the message, if any */
    bool overtakes; /* an earlier message on its channel */
} choice;

typedef LMX_ARRAY(choice) choice_list;

/* What can happen next, faults aside. The caller frees the list. */
choice_list world_choices(world *w);

#endif
