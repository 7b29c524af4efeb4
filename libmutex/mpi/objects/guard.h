/* The rider for what travels with a mutex: the program's guarded data, and a small attachment of
 * the library's own, which holds the queue of the mutex's conditions.
 *
 * Every message of the lock names the latest version and the rank that wrote it. An exit happens
 * before the next entry, so whoever enters knows whether its copy is stale, and where to fetch.
 */
#ifndef LMX_GUARD_H
#define LMX_GUARD_H

#include "mpi/lock/lock.h"

/* Gives the lock this rider, if it has none. Every rank must do so before any changes the
 * attachment. */
void lmx_guard_add(lmx_lock *lock);

/* For the thread that holds the lock. If it changes the attachment, it calls the second. */
lmx_text *lmx_guard_attachment(lmx_lock *lock);
void lmx_guard_attachment_changed(lmx_lock *lock);

/* A whole public call. */
int lmx_guard_call(const char *name, void *handle, const lmx_handle_kind *kind, void *data,
                   size_t bytes);

#endif
