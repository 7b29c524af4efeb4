/* What is particular to a program in Python. */
#ifndef LMX_EXPLORE_PYTHON_H
#define LMX_EXPLORE_PYTHON_H

#include <stdbool.h>

bool python_is_here(void);

/* The caller has started a thread. From now on it lets others run after every so many lines with no
 * call, as Python itself does by the clock. */
void python_share_time(void);

#endif
