/* The usual layouts, in rank order. */
#ifndef LMX_GENERATE_H
#define LMX_GENERATE_H

#include "layout/layout.h"

/* Makes the links that the shape calls for, of the kind LMX_CYCLIC, LMX_BINARY and so on. */
bool lmx_layout_generate(lmx_layout *layout, int quorums, int tree, lmx_error *error);

#endif
