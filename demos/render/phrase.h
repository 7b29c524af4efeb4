/* Events in words, for every output that a person reads. Each function adds to `out`. */
#ifndef LMX_PHRASE_H
#define LMX_PHRASE_H

#include "trace/json.h"
#include "trace/run.h"

/* "REQUEST(8)", for the send, receive or drop at this index. */
void phrase_message(lmx_text *out, const lmx_run *run, size_t index);

/* "P1 gets REQUEST(8) from P0", without the reason. */
void phrase_event(lmx_text *out, const lmx_run *run, size_t index);

/* "REQUEST(8) to P1, P2; REPLY to P3", for the step that opens at this index. */
void phrase_sends(lmx_text *out, const lmx_run *run, size_t index);

/* The event that opens a step, its reason, and all that follows from it. */
void phrase_step(lmx_text *out, const lmx_run *run, size_t index);

/* "leader P6", "commit", "1 0 1" or "moved by +5". */
void phrase_decision(lmx_text *out, const lmx_run *run, const lmx_event *event);

/* "queue: P1 P2 · ASKED: yes". Leaves out roles, and with `only_set` all that is empty or false. */
void phrase_variables(lmx_text *out, const char *object, bool only_set);

#endif
