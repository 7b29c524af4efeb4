/* The log of a commit protocol: the one word that survives a crash. It is written before the
 * messages that depend on it are sent. */
#ifndef LMX_COMMIT_LOG_H
#define LMX_COMMIT_LOG_H

#include <libmutex/algorithm.h>

typedef enum { EMPTY, READY, PRECOMMITTED, COMMITTED, ABORTED } logged;

static inline bool is_final(logged log)
{
    return log >= COMMITTED;
}

static inline void conclude(lmx_process *self, logged *log, logged outcome)
{
    lmx_cancel_timer(self);
    if (*log != outcome)
        lmx_decide(self, outcome == COMMITTED ? LMX_DO_COMMIT : LMX_DO_ABORT);
    *log = outcome;
}

/* Who votes no can abort at once. Who votes yes may no longer. Returns whether it is yes. */
static inline bool cast_vote(lmx_process *self, logged *log)
{
    bool yes = self->value && *log != ABORTED;
    lmx_explain(self, yes               ? "it logs that it is ready, and votes yes"
                      : *log == ABORTED ? "it has already aborted, so it votes no"
                                        : "it votes no, so it can abort at once");
    if (!yes)
        conclude(self, log, ABORTED);
    else if (*log == EMPTY)
        *log = READY;
    return yes;
}

static inline const char *log_word(logged log)
{
    static const char *const words[] = {"empty", "ready", "precommitted", "committed", "aborted"};
    return words[log];
}

/* `answered` has a flag for each rank. Returns how many others have yet to answer. */
static inline int count_answer(const lmx_process *self, bool *answered, int from)
{
    int missing = 0;
    answered[from] = true;
    for (int rank = 0; rank < self->size; rank++)
        missing += rank != self->rank && !answered[rank];
    return missing;
}

#endif
