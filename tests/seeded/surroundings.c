/* Stands between the library and the MPI of `lmx explore`, and takes the place of
 * transport/deaths.c. A rank that dies stops where it is, with the engine's mutex held. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include "mpi/engine/engine.h"
#include "mpi/transport/recorder.h"
#include "mpi/transport/shared_memory.h"
#include "seeded/seeded.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <unistd.h>

enum { A_RANK_HAS_DIED = MPI_ERR_LASTCODE, USUAL_POLLS_BEFORE_NEWS = 20 };

surroundings *around;
int rank, size;

void *share(size_t bytes)
{
    lmx_error error;
    lmx_nodes one = {1, .of_rank = (int[MOST_RANKS]){0}, .leaders = (int[]){0}};
    void *memory = lmx_shared_memory_map(&one, MPI_COMM_WORLD, bytes, &error);
    CHECK(memory, "%s", error.text);
    return memory;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return MPI_Comm_split(comm, around->node_of[rank], key, node);
}

/* A lock that is traced has no fast path, so only some runs are. */
int MPI_Pcontrol(const int level, ...)
{
    va_list rest;
    va_start(rest, level);
    int hint = va_arg(rest, int), (*next)(int, ...);
    void *argument = va_arg(rest, void *), *found = dlsym(RTLD_NEXT, __func__);
    va_end(rest);
    memcpy(&next, &found, sizeof found);
    return hint == LMX_GET_SINK && !around->is_traced ? MPI_SUCCESS : next(level, hint, argument);
}

/* ---- Dying ---- */

static int messages_left;

/* It waits for the others in MPI_Finalize, which then frees no lock. */
static _Noreturn void die(void)
{
    around->is_dead[rank] = true;
    MPI_Finalize();
    _exit(0);
}

void halt_if_dead(void)
{
    while (around->is_dead[rank])
        lmx_engine_enter();
}

void die_now(void)
{
    lmx_engine_enter();
    die();
}

void die_after(int messages)
{
    messages_left = messages;
}

static void count_message(void)
{
    if (messages_left && --messages_left == 0)
        die();
}

static int delete_unless_dead(MPI_Comm comm, int key, void *value, void *deleter)
{
    return around->is_dead[rank]
               ? MPI_SUCCESS
               : (*(MPI_Comm_delete_attr_function **)deleter)(comm, key, value, NULL);
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                           MPI_Comm_delete_attr_function *deleter, int *key, void *extra)
{
    static MPI_Comm_delete_attr_function *deleters[4];
    static int count;
    CHECK(count < LMX_LENGTH(deleters), "too many keys");
    deleters[count] = deleter;
    return PMPI_Comm_create_keyval(copy, delete_unless_dead, key, &deleters[count++]);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_message();
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

/* ---- Hearing of deaths, each rank in its own time ---- */

static MPI_Request *newest_inbox, *surviving_inbox;
static bool has_heard[MOST_RANKS];

int MPI_Recv_init(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return PMPI_Recv_init(data, count, type, from, tag, comm, newest_inbox = request);
}

int MPI_Test(MPI_Request *request, int *is_done, MPI_Status *status)
{
    for (int other = 0; request == surviving_inbox && other < size; other++) {
        if (around->is_dead[other] && !has_heard[other] &&
            lrand48() % USUAL_POLLS_BEFORE_NEWS == 0) {
            has_heard[other] = true;
            *is_done = false;
            return A_RANK_HAS_DIED;
        }
    }
    int result = PMPI_Test(request, is_done, status);
    if (*is_done && request == surviving_inbox)
        count_message();
    return result;
}

bool lmx_deaths_explain(lmx_deaths *deaths, MPI_Comm comm, int result)
{
    for (int other = 0; result == A_RANK_HAS_DIED && other < size; other++) {
        deaths->count += has_heard[other] && !deaths->is_dead[other];
        deaths->is_dead[other] = has_heard[other];
    }
    return result == A_RANK_HAS_DIED;
}

bool lmx_deaths_are_survivable(lmx_error *error)
{
    return true;
}

bool lmx_deaths_spared_message(int result)
{
    return false;
}

void lmx_deaths_expect(MPI_Comm comm)
{
    surviving_inbox = newest_inbox;
}

/* Only while locks are set up, and nobody dies then. */
int lmx_survivors_vote(MPI_Comm comm, int *flag, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_BAND, comm);
}
