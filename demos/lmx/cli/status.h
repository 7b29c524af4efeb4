/* How a command ends. */
#ifndef LMX_CLI_STATUS_H
#define LMX_CLI_STATUS_H

#include "base/error.h"

enum { EXIT_HELD = 0, EXIT_VIOLATED = 1, EXIT_BAD_INPUT = 2, EXIT_INCOMPLETE = 3 };

/* To standard error, without any control code that it quotes from the input. */
void print_error(const lmx_error *error);

/* Prints the error, on rank 0 only, and returns EXIT_BAD_INPUT there. */
int refuse(const lmx_error *error);
/* The same, with "lmx: " in front. */
int refuse_usage(lmx_error *error);

#endif
