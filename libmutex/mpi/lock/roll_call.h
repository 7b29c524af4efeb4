/* A rank that has waited long for a lock asks the others whether they hold it. Those that do not
 * answer are as telling as those that do. */
#ifndef LMX_ROLL_CALL_H
#define LMX_ROLL_CALL_H

#include "mpi/lock/lock.h"

typedef struct lmx_roll_call lmx_roll_call;

lmx_roll_call *lmx_roll_call_begin(lmx_lock *lock);
void lmx_roll_call_end(lmx_roll_call *roll_call);
void lmx_roll_call_receive(lmx_lock *lock, const lmx_packet *packet);

/* Whether all have answered, or have had their time. */
bool lmx_roll_call_is_over(const lmx_roll_call *roll_call, lmx_nanoseconds allowed);

typedef enum { LMX_SILENT, LMX_HOLDS, LMX_DOES_NOT_HOLD } lmx_answer;

/* Adds such words as "ranks 0, 3", with ranks of MPI_COMM_WORLD. Returns how many gave that answer.
 */
int lmx_roll_call_name(const lmx_roll_call *roll_call, lmx_answer answer, lmx_text *text);

#endif
