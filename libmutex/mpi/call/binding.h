/* For a binding that has the library inside it, and the process to itself, as Python's does. */
#ifndef LMX_BINDING_H
#define LMX_BINDING_H

#include <stdbool.h>

extern struct lmx_binding {
    /* It makes each error an exception, so no error handler is asked. */
    bool raises_errors;
    /* The program has ended, and other threads are cut off wherever they are. That is no misuse. */
    bool has_ended;
    /* If it has ended badly, how, as in "an uncaught ValueError". */
    char cause[80];
} lmx_binding;

#endif
