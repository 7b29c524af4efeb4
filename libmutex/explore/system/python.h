/* What is particular to a program in Python. */
#ifndef LMX_EXPLORE_PYTHON_H
#define LMX_EXPLORE_PYTHON_H

#include <stdbool.h>

bool python_is_here(void);

/* The caller has started a thread. From now on it lets others run after every so many lines with no
 * call, as Python itself does by the clock. */
void python_share_time(void);
/* The caller has released a lock, as each new thread of Python does early on. From now on, a loop
 * of its that only reads lets others run. */
void python_watch_thread(void);

#endif
