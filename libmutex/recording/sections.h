/* Turns a program's printed lines into requests, entries and exits, which the verifier judges. */
#ifndef LMX_RECORDING_SECTIONS_H
#define LMX_RECORDING_SECTIONS_H

#include "recording/rules.h"

/* Once, before any lock or election is marked. */
bool sections_prepare(lmx_run *run, lmx_error *error);

/* Adds the events and their locks, and links the run again. If --leave matched nothing although a
 * rank has entered twice, it is surely wrong, and none are added. */
bool sections_mark(lmx_run *run, const section_rules *rules, const section_lines *found,
                   lmx_error *error);

#endif
