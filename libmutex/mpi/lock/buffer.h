/* The program's buffer of guarded data. It is filled from the lock's parcel as a thread enters, and
 * saved there as a writer leaves.
 *
 * In between, the program must leave it alone. To notice if it does not, the library keeps a 64-bit
 * hash of each block. Whether a writer has changed a block is decided by comparing the bytes.
 */
#ifndef LMX_BUFFER_H
#define LMX_BUFFER_H

#include "mpi/lock/lock.h"

typedef struct lmx_buffer {
    char *data; /* the program's */
    size_t bytes;
    const lmx_lock *lock;
    lmx_parcel *parcel;
    bool is_watched; /* the hashes say what it must hold, unless a writer is inside */
    bool is_shown;   /* it holds the parcel's bytes as of this version: */
    uint64_t version;
    int64_t bytes_fetched;
    uint64_t hashes[];
} lmx_buffer;

/* Fails the call, and returns NULL, if the bytes will not do or another lock guards any of them. */
lmx_buffer *lmx_buffer_open(lmx_call *call, const lmx_lock *lock, void *data, size_t bytes);
/* Does not touch the program's data, which may be gone. It may be NULL. */
void lmx_buffer_close(lmx_buffer *buffer);

/* From now on, the program's data must stay as it is. */
void lmx_buffer_watch(lmx_buffer *buffer);
bool lmx_buffer_is_intact(const lmx_buffer *buffer);
/* Fails the call, once, if it is not intact. */
bool lmx_buffer_check(lmx_call *call, lmx_buffer *buffer);

/* Copies what is new in the parcel. */
void lmx_buffer_show(lmx_buffer *buffer);
/* The other way round. With `renews`, the parcel gets a new version even if nothing has changed. */
void lmx_buffer_save(lmx_buffer *buffer, bool renews);
/* What the program has written does not count, and is no error either. */
void lmx_buffer_abandon(lmx_buffer *buffer);

#endif
