/* Waits that block in MPI. In a simulator every poll costs simulated time, so polling cannot do. */
#include "mpi/call.h"

#define NAP (5 * LMX_MICROSECOND)

bool lmx_waits_block;

bool lmx_blocking_configure(lmx_error *error)
{
    static const char *const ways[] = {"poll", "block", NULL};
    const char *text = lmx_environment("LMX_WAIT");
    int way = text ? lmx_choose("LMX_WAIT value", text, ways, error) : 0, level;
    /* The engine's mutex stays held while it blocks, which would shut other threads out. */
    MPI_Query_thread(&level);
    lmx_waits_block = way > 0 && level < MPI_THREAD_MULTIPLE;
    return way >= 0;
}

void lmx_block(lmx_waiter *waiter)
{
    int teams = 0, count = 0, which;
    for (const lmx_team *team = lmx_teams; team; team = team->next)
        teams++;
    MPI_Request requests[teams + 1];
    bool possible = waiter->untimed && !lmx_engine_timer_count();
    for (const lmx_team *team = lmx_teams; team; team = team->next) {
        requests[count] = lmx_channel_doorbell(team->channel);
        possible &= requests[count++] != MPI_REQUEST_NULL;
    }
    if (!possible) {
        lmx_sleep(NAP);
        return;
    }
    MPI_Status status;
    requests[count] = waiter->request ? *waiter->request : MPI_REQUEST_NULL;
    waiter->result = MPI_Waitany(count + 1, requests, &which, &status);
    for (lmx_team *team = lmx_teams; team; team = team->next)
        if (which-- == 0)
            lmx_channel_rang(team->channel, &status);
    if (which != 0 || !waiter->request)
        return;
    *waiter->request = requests[count];
    waiter->request = NULL;
    if (waiter->status != MPI_STATUS_IGNORE)
        *waiter->status = status;
}
