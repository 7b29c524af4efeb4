#include "mpi/lock/roll_call.h"

#include "mpi/transport/job.h"

/* The other types of message are the answers. */
enum { QUESTION = LMX_SILENT, MOST_NAMED = 8 };

struct lmx_roll_call {
    lmx_roll_call *next;
    const lmx_comm *comm;
    uint64_t serial;
    lmx_nanoseconds since;
    int silent;
    uint8_t answers[]; /* by rank */
};

static lmx_roll_call *under_way;

static void send(lmx_lock *lock, int to, int type, uint64_t serial)
{
    lmx_port_send(&lock->base.port, to,
                  &(lmx_packet){{.type = type, .bytes = sizeof serial, &serial},
                                LMX_FOR_ROLL_CALL,
                                .pauses = LMX_BACKGROUND});
}

lmx_roll_call *lmx_roll_call_begin(lmx_lock *lock)
{
    static uint64_t serial;
    const lmx_comm *comm = lmx_lock_comm(lock);
    lmx_roll_call *roll_call = lmx_allocate(1, sizeof *roll_call + (size_t)comm->size);
    *roll_call = (lmx_roll_call){under_way, comm, ++serial, lmx_now()};
    bool *holds = lmx_allocate((size_t)comm->size, sizeof *holds);
    bool is_seen = LMX_WITH(find_holders, LMX_BACKEND(lock)) &&
                   LMX_DO(find_holders, LMX_BACKEND(lock), &lock->base, holds);
    for (int rank = 0; rank < comm->size; rank++) {
        bool is_other = rank != comm->rank && !lmx_is_dead(&comm->deaths, rank);
        roll_call->answers[rank] = is_other && !is_seen      ? LMX_SILENT
                                   : is_other && holds[rank] ? LMX_HOLDS
                                                             : LMX_DOES_NOT_HOLD;
        roll_call->silent += is_other && !is_seen;
    }
    free(holds);
    if (!is_seen)
        send(lock, LMX_EVERYONE_ELSE, QUESTION, serial);
    return under_way = roll_call;
}

void lmx_roll_call_end(lmx_roll_call *roll_call)
{
    lmx_roll_call **link = &under_way;
    while (*link != roll_call)
        link = &(*link)->next;
    *link = roll_call->next;
    free(roll_call);
}

void lmx_roll_call_receive(lmx_lock *lock, const lmx_packet *packet)
{
    const lmx_message *message = &packet->message;
    uint64_t serial = *(const uint64_t *)message->body;
    if (message->type == QUESTION) {
        send(lock, message->from,
             lock->base.claimed || lock->has_grant ? LMX_HOLDS : LMX_DOES_NOT_HOLD, serial);
        return;
    }
    for (lmx_roll_call *roll_call = under_way; roll_call; roll_call = roll_call->next) {
        if (roll_call->serial == serial) {
            roll_call->answers[message->from] = (uint8_t)message->type;
            roll_call->silent--;
        }
    }
}

bool lmx_roll_call_is_over(const lmx_roll_call *roll_call, lmx_nanoseconds allowed)
{
    return !roll_call->silent || lmx_now() - roll_call->since >= allowed;
}

int lmx_roll_call_name(const lmx_roll_call *roll_call, lmx_answer answer, lmx_text *text)
{
    int count = 0, *world_ranks = lmx_world_ranks(roll_call->comm->duplicate);
    lmx_text ranks = {0};
    for (int rank = 0; rank < roll_call->comm->size; rank++)
        if (roll_call->answers[rank] == answer && count++ < MOST_NAMED)
            lmx_text_printf(&ranks, "%s%d", ranks.count ? ", " : "", world_ranks[rank]);
    if (count > MOST_NAMED)
        lmx_text_printf(&ranks, " and %d more", count - MOST_NAMED);
    if (count)
        lmx_text_printf(text, "rank%s %s", lmx_plural((size_t)count), ranks.at);
    lmx_text_free(&ranks);
    free(world_ranks);
    return count;
}
