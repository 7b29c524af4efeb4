#include "mpi/transport/view.h"

#include "base/memory.h"

void lmx_view_change(lmx_view *view, const int *ranks, int count, int own_rank, int all)
{
    lmx_view_free(view);
    view->epoch++;
    view->size = count;
    view->ranks = lmx_allocate((size_t)count, sizeof(int));
    view->members = lmx_allocate((size_t)all, sizeof(int));
    for (int rank = 0; rank < all; rank++)
        view->members[rank] = -1;
    for (int member = 0; member < count; member++)
        view->members[view->ranks[member] = ranks[member]] = member;
    view->self = view->members[own_rank];
}

void lmx_view_free(lmx_view *view)
{
    free(view->ranks);
    free(view->members);
}
