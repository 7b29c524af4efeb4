/* The program's buffer of guarded data, and the library's snapshot of it. This notices writes that
 * the program had no right to make, without keeping a third copy. */
#ifndef LMX_BUFFER_H
#define LMX_BUFFER_H

#include "mpi/lock/lock.h"

/* Starts as zeros, which is a buffer of no bytes. */
typedef struct {
    char *data; /* the program's */
    void *snapshot;
    size_t bytes;
    const char *label; /* of its lock */
    /* What is known of `data`, unless a writer is inside. */
    enum { LMX_AS_SNAPSHOT, LMX_AS_FINGERPRINT, LMX_ANYTHING } contents;
    uint64_t fingerprint;
} lmx_buffer;

/* Fails the call if another lock guards any of these bytes, or if the snapshot does not fit. */
bool lmx_buffer_open(lmx_call *call, lmx_buffer *buffer, void *data, size_t bytes,
                     const lmx_lock *lock);
/* Does not touch the program's data, which may be gone. */
void lmx_buffer_close(lmx_buffer *buffer);

/* From now on, the program's data must stay as it is. */
void lmx_buffer_watch(lmx_buffer *buffer);
/* Puts another rank's data in the snapshot. */
void lmx_buffer_store(lmx_buffer *buffer, const void *data);
/* Fails the call, once, if the program has written since the library last looked. */
bool lmx_buffer_check(lmx_call *call, lmx_buffer *buffer);
/* Makes the program's data that of the snapshot. */
void lmx_buffer_show(lmx_buffer *buffer);
/* The other way round. Returns whether the snapshot has changed. */
bool lmx_buffer_save(lmx_buffer *buffer);

#endif
