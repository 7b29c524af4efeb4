#include "ranks.h"

#include "mpi/engine.h"
#include "trace/read.h"

#include <limits.h>
#include <sched.h>

enum { MARKED_LOST = 1, POLLS_BEFORE_SLEEPING = 2000 };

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

static lmx_envelope *wrap(mpi_process *p, const lmx_message *message, uint64_t id)
{
    lmx_envelope *envelope = lmx_channel_compose(p->channel, sizeof id + message->bytes);
    envelope->clock = message->clock;
    envelope->type = (int16_t)message->type;
    memcpy(envelope + 1, &id, sizeof id);
    if (message->bytes)
        memcpy((char *)(envelope + 1) + sizeof id, message->body, message->bytes);
    return envelope;
}

static void send_to(mpi_process *p, int to, const lmx_message *message, uint64_t id)
{
    lmx_envelope *envelope = wrap(p, message, id);
    envelope->extras = claimed_by_loss(p, to, message->type) ? MARKED_LOST : 0;
    lmx_channel_send(p->channel, to, envelope);
    p->sent++;
}

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    mpi_process *p = node->driver;
    if (to != LMX_EVERYONE_ELSE) {
        send_to(p, to, message, id);
    } else if (!p->losses.count && !p->sides &&
               lmx_channel_can_broadcast(p->channel, sizeof id + message->bytes)) {
        lmx_envelope *envelope = wrap(p, message, id);
        envelope->extras = LMX_SENT_TO_EVERYONE;
        lmx_channel_broadcast(p->channel, envelope);
        p->sent += node->self.size - 1;
    } else {
        for (int peer = 0; peer < node->self.size; peer++)
            if (peer != p->rank)
                send_to(p, peer, message, lmx_broadcast_id(id, p->rank, peer));
    }
}

letter *process_poll(mpi_process *p)
{
    int from;
    const lmx_envelope *envelope = lmx_channel_receive(p->channel, &from);
    if (!envelope) {
        if (++p->idle_polls < POLLS_BEFORE_SLEEPING)
            sched_yield();
        else
            lmx_sleep(100 * LMX_MICROSECOND);
        return NULL;
    }
    p->idle_polls = 0;
    p->received++;
    size_t bytes = envelope->bytes - sizeof(uint64_t);
    letter *l = lmx_allocate(1, sizeof *l + bytes);
    memcpy(&l->id, envelope + 1, sizeof l->id);
    memcpy(l->body, (const char *)(envelope + 1) + sizeof l->id, bytes);
    if (envelope->extras & LMX_SENT_TO_EVERYONE)
        l->id = lmx_broadcast_id(l->id, from, p->rank);
    l->lost = envelope->extras & MARKED_LOST;
    l->message = (lmx_message){from, envelope->type, envelope->clock, bytes, l->body};
    return l;
}

void process_open(mpi_process *p, const scenario *s)
{
    *p = (mpi_process){.scenario = s};
    MPI_Comm comm;
    MPI_Comm_rank(MPI_COMM_WORLD, &p->rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    p->channel = lmx_channel_open(comm);
    if (s->spec.broadcast == LMX_BROADCAST_COLLECTIVE)
        lmx_channel_start_broadcasts(p->channel, lmx_channel_prepare_broadcasts(p->channel));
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
    lmx_channel_close(p->channel);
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
