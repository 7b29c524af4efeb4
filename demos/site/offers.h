/* What the playground offers at a step. */
#ifndef LMX_OFFERS_H
#define LMX_OFFERS_H

#include "sim/world.h"

/* Each adds members to a JSON object that already has one. engine.js describes them. */
void offers_add_inputs(lmx_text *out, const scenario *s);
void offers_add(lmx_text *out, world *w);

#endif
