/* How the ranks open a collective call. */
#ifndef LMX_AGREE_H
#define LMX_AGREE_H

#include "mpi/call/call.h"

/* `terms` says what this rank is doing, as in "frees lock 3". The call fails on every rank, with
 * one message, if it has failed on any or if the terms differ. If `any` is not NULL, *any
 * becomes the logical OR of all the ranks' *any.
 *
 * Where deaths are survived, a rank that is leaving while the others go on dies here instead. */
bool lmx_agree(lmx_call *call, lmx_comm *comm, const char *terms, bool *any);

#endif
