/* Who takes part. Locks count their members from 0, and only the transport sees MPI's ranks.
 *
 * The members change in numbered epochs, and every message carries its sender's epoch. So after a
 * change, nothing that was sent before it can be taken for new.
 */
#ifndef LMX_VIEW_H
#define LMX_VIEW_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint16_t epoch;
    int size, self; /* `self` is -1 at a rank that has been left out */
    /* Both are NULL while every rank is a member. */
    int *ranks;   /* by member */
    int *members; /* by rank */
} lmx_view;

/* The next epoch, with these of the `all` ranks. Every member must make the same change. */
void lmx_view_change(lmx_view *view, const int *ranks, int count, int own_rank, int all);
void lmx_view_free(lmx_view *view);

static inline int lmx_rank_of_member(const lmx_view *view, int member)
{
    return view->ranks ? view->ranks[member] : member;
}

static inline int lmx_member_at_rank(const lmx_view *view, int rank)
{
    return view->members ? view->members[rank] : rank;
}

/* Negative for an epoch that is over, and positive for one that this rank has yet to reach. */
static inline int lmx_view_compare(const lmx_view *view, uint16_t epoch)
{
    return (int16_t)(epoch - view->epoch);
}

#endif
