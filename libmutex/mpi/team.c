#include "mpi/team.h"

#include "core/random.h"
#include "mpi/call.h"
#include "mpi/engine.h"

#include <stdio.h>

static int team_key = MPI_KEYVAL_INVALID;

bool lmx_comm_returns_errors(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    bool returns = handler == MPI_ERRORS_RETURN;
    MPI_Errhandler_free(&handler);
    return returns;
}

/* ---- Collectives ---- */

enum { MOST_REDUCED = 3 };
typedef enum { SUM, MAXIMUM } reduction;

static void send_values(lmx_team *team, const int64_t *values, int count, int to)
{
    MPI_Request request;
    MPI_Isend(values, count, MPI_INT64_T, to, LMX_FIRST_FREE_TAG, team->comm, &request);
    lmx_engine_complete(&request, MPI_STATUS_IGNORE);
}

static void receive_values(lmx_team *team, int64_t *values, int count, int from)
{
    MPI_Request request;
    MPI_Irecv(values, count, MPI_INT64_T, from, LMX_FIRST_FREE_TAG, team->comm, &request);
    lmx_engine_complete(&request, MPI_STATUS_IGNORE);
}

/* Up and down a binomial tree, since an MPI's own MPI_Iallreduce may take N² messages. */
static void reduce(lmx_team *team, int64_t *values, int count, reduction how)
{
    int bit = 1;
    for (; bit < team->size && !(team->rank & bit); bit *= 2) {
        int64_t theirs[MOST_REDUCED];
        if (team->rank + bit >= team->size)
            continue;
        receive_values(team, theirs, count, team->rank + bit);
        for (int i = 0; i < count; i++)
            values[i] = how == SUM              ? values[i] + theirs[i]
                        : values[i] > theirs[i] ? values[i]
                                                : theirs[i];
    }
    if (team->rank != 0) {
        send_values(team, values, count, team->rank - bit);
        receive_values(team, values, count, team->rank - bit);
    }
    while (bit /= 2)
        if (team->rank + bit < team->size)
            send_values(team, values, count, team->rank + bit);
}

void lmx_team_barrier(lmx_team *team)
{
    lmx_team_sum(team, 0);
}

void lmx_team_broadcast(lmx_team *team, void *data, size_t bytes, int root)
{
    MPI_Request request;
    MPI_Ibcast(data, (int)bytes, MPI_BYTE, root, team->comm, &request);
    lmx_engine_complete(&request, MPI_STATUS_IGNORE);
}

int64_t lmx_team_sum(lmx_team *team, int64_t value)
{
    reduce(team, &value, 1, SUM);
    return value;
}

static int64_t fingerprint(const char *text)
{
    return (int64_t)(lmx_hash(text, strlen(text), 0) >> 1);
}

/* Gives every rank the error of the lowest that has one. */
static void share_failure(lmx_team *team, lmx_call *call)
{
    int64_t lowest = -(call->code ? team->rank : team->size);
    reduce(team, &lowest, 1, MAXIMUM);
    lowest = -lowest;
    lmx_team_broadcast(team, &call->code, sizeof call->code, (int)lowest);
    lmx_team_broadcast(team, lmx_thread_error(), sizeof(lmx_error), (int)lowest);
    call->told_elsewhere = team->rank != lowest;
}

static void blame_difference(lmx_team *team, lmx_call *call, const char *terms)
{
    lmx_error first = {{0}};
    lmx_error_set(&first, "%s", terms);
    lmx_team_broadcast(team, &first, sizeof first, 0);
    if (strcmp(first.text, terms) != 0)
        lmx_call_fail(
            call, LMX_ERR_MISMATCH,
            "the ranks disagree: rank 0 of the communicator %s, but rank %d %s; all must make "
            "the same collective calls in the same order",
            first.text, team->rank, terms);
}

bool lmx_team_agree(lmx_team *team, lmx_call *call, const char *terms)
{
    enum { FAILED, HIGHEST, MINUS_LOWEST };
    int64_t all[MOST_REDUCED] = {call->code, fingerprint(terms), -fingerprint(terms)};
    reduce(team, all, MOST_REDUCED, MAXIMUM);
    team->agreements++;
    team->leaving = false;
    if (!all[FAILED] && all[HIGHEST] == -all[MINUS_LOWEST])
        return true;
    if (!all[FAILED])
        blame_difference(team, call, terms);
    share_failure(team, call);
    return false;
}

/* ---- Joining and leaving ---- */

static int on_comm_freed(MPI_Comm comm, int key, void *attribute, void *unused)
{
    lmx_team *team = attribute;
    bool returns_errors = lmx_comm_returns_errors(comm);
    lmx_engine_enter();
    team->user_comm = MPI_COMM_NULL;
    team->returns_errors = returns_errors;
    lmx_engine_leave();
    return MPI_SUCCESS;
}

/* Rank 0 makes it from its world rank and a count of its own. */
static int64_t agree_on_id(lmx_team *team)
{
    static int64_t teams_led;
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return lmx_team_sum(team, team->rank == 0 ? teams_led++ * size + rank : 0);
}

lmx_team *lmx_team_join(MPI_Comm comm)
{
    lmx_team *team;
    int found;
    if (team_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_freed, &team_key, NULL);
    MPI_Comm_get_attr(comm, team_key, &team, &found);
    if (found)
        return team;

    /* The barrier keeps serving until all are here, and only then is it safe to block. */
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    lmx_engine_complete(&request, MPI_STATUS_IGNORE);
    team = lmx_allocate(1, sizeof *team);
    team->user_comm = comm;
    lmx_engine_leave();
    MPI_Comm_dup(comm, &team->comm);
    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_attr(comm, team_key, team);
    lmx_engine_enter();
    MPI_Comm_rank(comm, &team->rank);
    MPI_Comm_size(comm, &team->size);
    team->next_lock_id = agree_on_id(team) * LMX_LOCK_IDS_A_TEAM;
    team->channel = lmx_channel_open(team->comm);
    team->next = lmx_teams;
    lmx_teams = team;
    return team;
}

void lmx_team_leave_if_empty(lmx_team *team)
{
    if (team->lock_count)
        return;
    lmx_team **link = &lmx_teams;
    while (*link != team)
        link = &(*link)->next;
    *link = team->next;
    if (!lmx_teams)
        lmx_engine_release();
    MPI_Comm user_comm = team->user_comm;
    lmx_engine_leave();
    if (user_comm != MPI_COMM_NULL)
        MPI_Comm_delete_attr(user_comm, team_key);
    lmx_channel_close(team->channel);
    lmx_engine_enter();
    free(team->locks.at);
    for (int kind = 0; kind < LMX_PLACED_KINDS; kind++)
        free((void *)team->placed[kind].links.ranks);
    free(team);
}
