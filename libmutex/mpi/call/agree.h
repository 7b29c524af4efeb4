/* How the ranks open a collective call. */
#ifndef LMX_AGREE_H
#define LMX_AGREE_H

#include "mpi/call/call.h"

/* `terms` says what this rank is doing, as in "frees pool #3". The call fails on every rank, with
 * one message, if it has failed on any or if the terms differ. If `most` is not NULL, *most
 * becomes the largest of all the ranks' *most.
 *
 * Where deaths are survived, a rank that is leaving while the others go on dies here instead. */
bool lmx_agree(lmx_call *call, lmx_comm *comm, const char *terms, int64_t *most);

/* In place of lmx_agree, for a rank that cannot wait. The others' call is then put off too, if it
 * may be. Otherwise it waits for this rank's next lmx_agree. */
void lmx_put_off_agreeing(lmx_comm *comm);

#endif
