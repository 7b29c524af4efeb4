/* A program that lmx starts, and that never outlives it. */
#ifndef LMX_LAUNCH_CHILD_H
#define LMX_LAUNCH_CHILD_H

#include "base/error.h"

/* As fork. From here to child_wait, a signal that would end lmx goes to the child. */
int child_fork(lmx_error *error);

/* As fork, for one of several children. It is killed when lmx ends, and the rest here is not for
 * it. */
int child_fork_helper(void);

/* Between these two, a signal that would end lmx only interrupts its wait for helpers, so that it
 * can clear up after them. It ends in the second. */
void child_put_off_ending(void);
void child_allow_ending(void);

/* Starts a program, with these as its standard input and output. The error is only the system's
 * words. Unless `scratch` is NULL, the program finds in that variable a new folder, which
 * child_wait removes. It lies in the folder that the variable names now, or else in the temporary
 * one. */
bool child_start(const char *const *words, int input, int output, const char *scratch,
                 lmx_error *error);

/* Whether it has ended, and whether a signal has asked lmx to. Neither waits. */
bool child_has_ended(void);
bool child_was_interrupted(void);
/* Asks it to end. From then on, a signal that lmx has caught no longer ends lmx in child_wait. */
void child_stop(void);

/* Returns its exit status, or 128 plus the signal that killed it. If a signal has asked lmx to end,
 * lmx ends here. */
int child_wait(void);

#endif
