/* The real lock layer under the seeded scheduler of `lmx explore`, against a simple model.
 *
 * One thread of one rank runs at a time, so the model lies in shared memory and needs no lock. A
 * broken rule ends the rank, and `lmx explore` then prints the seed.
 */
#ifndef LMX_SEEDED_H
#define LMX_SEEDED_H

#include "check.h"

#include <libmutex.h>
#include <stdbool.h>

enum { MOST_RANKS = 5, MOST_THREADS = 3, MOST_ACTORS = MOST_RANKS * MOST_THREADS, CAPACITY = 3 };

typedef struct {
    int units, group;
    bool writes;           /* as does every holder of a mutex */
    uint64_t first, count; /* of a range; 0 for other kinds of lock */
} wish;

/* ---- surroundings.c: what `lmx explore` lacks, which is nodes and deaths ---- */

typedef struct {
    int node_of[MOST_RANKS];
    bool is_dead[MOST_RANKS];
    bool may_die, is_traced, has_windows;
} surroundings;

extern surroundings *around; /* shared */
extern int rank, size;

/* Collective. Zeros, which all ranks share. */
void *share(size_t bytes);
/* This rank dies as the library sends or gets its so-manyth message from now on. 0 is for never. */
void die_after(int messages);
/* For a thread outside the library. The second stops it for good if its rank has died. */
_Noreturn void die_now(void);
void halt_if_dead(void);

/* ---- model.c ---- */

typedef struct {
    enum { AWAY, ASKS, INSIDE, LEAVES } stage;
    wish wanted;
    bool will_not_wait; /* it tries, or has a time limit */
    bool has_rival;     /* a reason to be refused, at some time during its call */
    int rival_units;
    int items[CAPACITY];
    bool is_releasing;
    wish had; /* before that release */
} actor;

typedef struct {
    int capacity; /* 0 for no limit */
    actor actors[MOST_ACTORS];
    bool has_stale_request; /* one that was given up, and may still be in the way */
    bool owes_news;         /* a writer has died inside, and no writer has been told */
    uint64_t fence;
    long stored, storing; /* the guarded value: that is safe, and of an unlock under way */
    int tokens;           /* for the condition */
} model;

/* `who` is rank * MOST_THREADS + thread. */
void model_asks(model *m, int who, wish wanted, bool will_not_wait);
void model_gives_up(model *m, int who, int code);
/* `items` and `value` may be NULL, and `fence` 0. */
void model_enters(model *m, int who, int code, const int *items, const long *value, uint64_t fence);
/* Around the call that releases. `keeps` is what it has afterwards. */
void model_will_release(model *m, int who, wish keeps, const long *value);
void model_has_released(model *m, int who, const long *value);
/* Whether a thread that lives is in a call which must end, however long the holders stay. */
bool model_has_impatient_caller(const model *m);

#endif
