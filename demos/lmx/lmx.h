/* What the commands of `lmx` share. */
#ifndef LMX_LMX_H
#define LMX_LMX_H

#include "options.h"

enum { EXIT_HELD = 0, EXIT_VIOLATED = 1, EXIT_BAD_INPUT = 2, EXIT_INCOMPLETE = 3 };

/* Each returns the exit status. */
int command_list(const options *o);
int command_run(const options *o);
int command_show(const options *o);
int command_topology(const options *o);
int command_doctor(const options *o);
int command_check(const options *o);
int command_step(const options *o);
int command_quorums(const options *o);

/* Prints the error, and returns EXIT_BAD_INPUT. */
int refuse(const lmx_error *error);

#endif
