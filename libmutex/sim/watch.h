/* Steps of code that may be a student's: which one is running, and whether it is pure. */
#ifndef LMX_WATCH_H
#define LMX_WATCH_H

#include "core/node.h"

/* For a signal handler to read. */
typedef struct {
    const lmx_node *volatile node; /* NULL between steps */
    const lmx_input *input;
    const char *const *names;
    volatile size_t steps;
    bool suspicious;                 /* every step is then rehearsed */
    void (*tell_history)(void *how); /* prints what led to the step; may be NULL */
    void *history;
} step_watch;

extern step_watch watch;

void watched_step(lmx_node *node, const lmx_input *input, const char *const *names);

/* "the step where P1 gets REQUEST from P0" */
void watch_name_step(lmx_error *text);

/* Reports, through lmx_on_fault, that a step has given two results. */
void watch_blame_impurity(const lmx_node *node, const lmx_input *input);

#endif
