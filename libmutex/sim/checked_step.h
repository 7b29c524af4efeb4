/* Runs the handlers of an algorithm that may be a student's. It notes which step is running, so
 * that a crash can name it, and checks that the step keeps the rules. */
#ifndef LMX_CHECKED_STEP_H
#define LMX_CHECKED_STEP_H

#include "core/node.h"

/* For a signal handler to read. */
typedef struct {
    const lmx_node *volatile node; /* NULL between steps */
    const lmx_input *input;
    const char *const *names;
    volatile size_t steps;   /* so far, with the one that is running */
    volatile size_t *mirror; /* gets that number during a step, and 0 after it; may be NULL */

    bool suspicious; /* every step is then first tried on a copy */
    /* Names the first step whose result depends on a clock that its algorithm has not declared. */
    lmx_error reads_clock;

    /* When the step of this number is about to run, `stop` is called instead. It must not
     * return. */
    size_t stop_at;
    void (*stop)(void *argument);
    void *stop_argument;
} step_status;

extern step_status running_step;

void checked_step(lmx_node *node, const lmx_input *input, const char *const *names);

/* "the step where P1 gets REQUEST from P0" */
void name_running_step(lmx_error *text);

/* Reports, through lmx_on_fault, that a step has given two results. */
void report_impure_step(const lmx_node *node, const lmx_input *input);

#endif
