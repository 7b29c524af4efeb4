/* Runs a student's code in a second process, so that there is somebody left to report its crash. */
#ifndef LMX_LAUNCH_SUPERVISOR_H
#define LMX_LAUNCH_SUPERVISOR_H

/* Returns the status of `work`, unless one of its steps crashes or breaks a rule. Then this process
 * does the same work again, as far as that step. In place of the step it calls `report`, and exits
 * with what that returns. */
/* With no `report`, a fault is not told, and gives this. */
enum { SUPERVISED_FAULT = -1 };

int supervise(int (*work)(void *), int (*report)(void *, const char *cause), void *argument);

#endif
