/* Arithmetic in the number of processes, as in "3(N-1)" or "6 sqrt(N) + 3". */
#ifndef LMX_FORMULA_H
#define LMX_FORMULA_H

#include "base/error.h"

/* Reads a formula from *text on, as far as it goes. */
bool formula_value(const char **text, int size, double *value, lmx_error *error);
/* The same for one in which `rank` may stand too. */
bool formula_value_at(const char **text, int size, int rank, double *value, lmx_error *error);

#endif
