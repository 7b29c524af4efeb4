/* What the recorder knows of a communicator. Call these between call_begin and call_end. */
#ifndef LMX_RECORDER_COMMS_H
#define LMX_RECORDER_COMMS_H

#include "recorder/process/thread.h"

enum { MOST_ANNOUNCED = 64 };

typedef struct {
    uint64_t id;
    atomic_int users;
    uint32_t collectives;                  /* so far */
    bool ignored;                          /* it is libmutex's own */
    MPI_Request announced[MOST_ANNOUNCED]; /* the barriers of collective.c */
    int rank, size;
    int members[]; /* their ranks in MPI_COMM_WORLD */
} comm_info;

void comms_start(void);

/* Like call_begin, but also false for a communicator whose calls are not recorded. */
bool comm_call_begin(MPI_Comm comm, comm_info **info);
/* NULL if it is not known. */
comm_info *comm_find(MPI_Comm comm);

/* Starts to keep track of a communicator. `origin` identifies it across the ranks: every member
 * must give the same number, and must not use that for another communicator. */
comm_info *comm_adopt(MPI_Comm comm, uint64_t origin, bool ignored);

comm_info *comm_retain(comm_info *info);
void comm_release(comm_info *info);

/* A rank of the communicator, or MPI_ANY_SOURCE, as it is recorded. */
static inline int comm_peer(const comm_info *info, int rank)
{
    return rank >= 0 && rank < info->size ? info->members[rank] : TAPE_ANY;
}

/* Names a call that may order ranks in a way that the tape does not show. */
void note_unmodelled(const char *name);
/* Checks that the thread level allows this thread to call MPI now. */
void note_caller(void);

extern int thread_level;

#endif
