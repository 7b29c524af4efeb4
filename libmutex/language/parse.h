/* Reads scenario text. docs/scenarios.md describes the language. */
#ifndef LMX_PARSE_H
#define LMX_PARSE_H

#include "sim/scenario.h"

enum { SCENARIO_MOST_BYTES = 16 << 20 };

/* Call scenario_free whatever this returns. */
bool scenario_parse(scenario *s, const char *origin, const char *text, size_t bytes,
                    scenario_overrides overrides, lmx_error *error);

const char *scenario_keyword(step_verb verb);

#endif
