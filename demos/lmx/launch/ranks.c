#include "launch/ranks.h"

#include "cli/status.h"
#include "mpi/engine/comm.h"
#include "mpi/transport/job.h"
#include "trace/read.h"

#include <limits.h>

/* Well below a tick of a free run. */
#define LONGEST_POLL (200 * LMX_MICROSECOND)

void *share_array(void *items, size_t *count, size_t size)
{
    int rank;
    uint64_t shared_count = *count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&shared_count, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    *count = (size_t)shared_count;
    if (rank != 0)
        items = lmx_allocate(*count + 1, size);
    MPI_Bcast(items, (int)(*count * size), MPI_BYTE, 0, MPI_COMM_WORLD);
    return items;
}

static bool claimed_by_loss(mpi_process *p, int to, int type)
{
    if (p->sides && p->sides[to] != p->sides[p->rank])
        return true;
    for (size_t i = 0; i < p->losses.count; i++) {
        const scenario_step *loss = &p->losses.at[i];
        if (loss->peer == to && (loss->type == ANY_TYPE || loss->type == type)) {
            p->losses.at[i] = p->losses.at[--p->losses.count];
            return true;
        }
    }
    return false;
}

static void send_to(mpi_process *p, int to, const lmx_message *message, uint64_t id)
{
    lmx_port_send(
        &p->port, to,
        &(lmx_packet){*message, .id = id,
                      .flags = claimed_by_loss(p, to, message->type) ? LMX_MARKED_LOST : 0});
}

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    mpi_process *p = node->driver;
    if (to != LMX_EVERYONE_ELSE) {
        send_to(p, to, message, id);
    } else if (!p->losses.count && !p->sides) {
        bool collective = p->scenario->spec.broadcast == LMX_BROADCAST_COLLECTIVE;
        lmx_port_send(
            &p->port, to,
            &(lmx_packet){*message, .id = id, .flags = collective ? LMX_BY_COLLECTIVE : 0});
    } else {
        for (int peer = 0; peer < node->self.size; peer++)
            if (peer != p->rank)
                send_to(p, peer, message, lmx_broadcast_id(id, p->rank, peer));
    }
}

static void receive(lmx_port *port, const lmx_packet *packet)
{
    mpi_process *p = (mpi_process *)port;
    letter *l = p->arrived = lmx_allocate(1, sizeof *l + packet->message.bytes);
    *l = (letter){
        .id = packet->id, .lost = packet->flags & LMX_MARKED_LOST, .message = packet->message};
    l->message.body = memcpy(l->body, packet->message.body, packet->message.bytes);
}

static void require_success(int failure)
{
    if (!failure)
        return;
    lmx_error error = {"lmx: MPI failed"};
    lmx_append_mpi_error(&error, failure);
    print_error(&error);
    MPI_Abort(MPI_COMM_WORLD, EXIT_INCOMPLETE);
}

letter *process_poll(mpi_process *p)
{
    p->arrived = NULL;
    p->waiter.deadline = lmx_now() + LONGEST_POLL;
    lmx_wait_turn(&p->waiter);
    require_success(p->owner.comm->failure);
    return p->arrived;
}

void process_open(mpi_process *p, const scenario *s)
{
    *p = (mpi_process){.owner.receive = receive, .waiter.kind = LMX_FOR_RANKS, .scenario = s};
    lmx_comm *comm;
    lmx_engine_enter();
    require_success(lmx_comm_open(MPI_COMM_WORLD, false, &comm));
    p->owner.comm = comm;
    lmx_port_open(&p->port, &p->owner);
    p->rank = comm->rank;
    if (s->spec.broadcast == LMX_BROADCAST_COLLECTIVE)
        require_success(lmx_comm_allow_broadcasts(comm));
    actor_open(&p->actor, s, p->rank, &p->log, transmit, p);
}

static bool read_lines(char *lines, lmx_run *run, lmx_error *error)
{
    for (char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        *end = '\0';
        if (!run_read_event_line(run, lines, error))
            return false;
    }
    return true;
}

static bool gather(const mpi_process *p, const lmx_text *mine, lmx_run *run, lmx_error *error)
{
    int size = p->scenario->size, bytes = (int)mine->count;
    uint64_t own = mine->count, total;
    MPI_Allreduce(&own, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (total > INT_MAX)
        return lmx_fail(error,
                        "the events fill more than 2 GiB, which is the limit on MPI; use --sim");
    int *counts = lmx_allocate((size_t)size, sizeof(int)),
        *starts = lmx_allocate((size_t)size, sizeof(int));
    char *all = lmx_allocate(p->rank == 0 ? (size_t)total + 1 : 1, 1);
    MPI_Gather(&bytes, 1, MPI_INT, counts, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int rank = 1; rank < size; rank++)
        starts[rank] = starts[rank - 1] + counts[rank - 1];
    MPI_Gatherv(lmx_text_string(mine), bytes, MPI_CHAR, all, counts, starts, MPI_CHAR, 0,
                MPI_COMM_WORLD);
    bool valid = read_lines(all, run, error);
    free(counts);
    free(starts);
    free(all);
    return valid;
}

bool process_close(mpi_process *p, lmx_run *run, lmx_error *error)
{
    lmx_wait_end(&p->waiter);
    lmx_port_close(&p->port);
    lmx_comm_close_if_unused(p->owner.comm);
    lmx_engine_leave();
    lmx_text lines = {0};
    for (size_t i = 0; i < p->log.events.count; i++)
        lmx_write_event(&lines, &p->log.events.at[i]);
    lmx_log_free(&p->log);
    actor_close(&p->actor);
    free(p->losses.at);
    bool gathered = gather(p, &lines, run, error);
    lmx_text_free(&lines);
    return gathered;
}
