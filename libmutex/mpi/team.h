/* What all the locks on one communicator share: a private copy of it, with one channel. */
#ifndef LMX_TEAM_H
#define LMX_TEAM_H

#include "layout/places.h"
#include "mpi/channel.h"

enum { LMX_LOCK_IDS_A_TEAM = 1 << 24 };
/* The layouts that follow the hardware: each kind of tree, and then these. */
enum { LMX_PLACED_RING = LMX_STAR + 1, LMX_PLACED_GRID, LMX_PLACED_KINDS };

typedef struct lmx_lock lmx_lock;
typedef struct lmx_call lmx_call;

typedef struct lmx_team {
    struct lmx_team *next;
    lmx_channel *channel;
    MPI_Comm comm;
    MPI_Comm user_comm;  /* MPI_COMM_NULL once the program has freed it */
    bool returns_errors; /* what its error handler did then */
    int rank, size;
    lmx_position placed[LMX_PLACED_KINDS]; /* by hardware; zeros until a lock needs one */
    int64_t next_lock_id;                  /* the same on every rank, and unique in the job */
    LMX_ARRAY(lmx_lock *) locks; /* by the number in an envelope; NULL where one was freed */
    int lock_count;

    uint64_t agreements;   /* collective calls so far */
    bool leaving, watched; /* see lookout.c */
} lmx_team;

/* Collective. Finds or makes the team of a communicator. */
lmx_team *lmx_team_join(MPI_Comm comm);
/* Collective. */
void lmx_team_leave_if_empty(lmx_team *team);

/* Collective; these serve every lock while they wait. */
void lmx_team_barrier(lmx_team *team);
int64_t lmx_team_sum(lmx_team *team, int64_t value);
void lmx_team_broadcast(lmx_team *team, void *data, size_t bytes, int root);

/* Opens every collective call. `terms` says what this rank is doing, as in "frees lock 3". The call
 * fails on every rank, with one message, if it has failed on any or if the terms differ. */
bool lmx_team_agree(lmx_team *team, lmx_call *call, const char *terms);

/* Needs no mutex. */
bool lmx_comm_returns_errors(MPI_Comm comm);

#endif
