#include "mpi/engine/mailbox.h"

#include "mpi/engine/wait.h"

typedef struct letter {
    struct letter *next;
    size_t bytes;
    char data[];
} letter;

typedef struct lmx_mailbox {
    lmx_port port;
    lmx_port_owner owner;
    letter *from[]; /* by rank, the oldest first; a rank is only ever a few calls ahead */
} mailbox;

static void receive(lmx_port *port, const lmx_packet *packet)
{
    letter **link = &((mailbox *)port)->from[packet->message.from];
    while (*link)
        link = &(*link)->next;
    *link = lmx_allocate(1, sizeof(letter) + packet->message.bytes);
    (*link)->bytes = packet->message.bytes;
    memcpy((*link)->data, packet->message.body, packet->message.bytes);
}

static void discard_first(letter **link)
{
    letter *first = *link;
    *link = first->next;
    free(first);
}

void lmx_mailbox_open(lmx_comm *comm)
{
    comm->mailbox = lmx_allocate(1, sizeof(mailbox) + (size_t)comm->size * sizeof(letter *));
    comm->mailbox->owner = (lmx_port_owner){comm, receive};
    lmx_port_open(&comm->mailbox->port, &comm->mailbox->owner);
}

void lmx_mailbox_close(lmx_comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        while (comm->mailbox->from[rank])
            discard_first(&comm->mailbox->from[rank]);
    lmx_port_close(&comm->mailbox->port);
    free(comm->mailbox);
}

void lmx_mailbox_send_to_all(lmx_comm *comm, const void *data, size_t bytes)
{
    lmx_port_send(&comm->mailbox->port, LMX_EVERYONE_ELSE,
                  &(lmx_packet){{.bytes = bytes, .body = data}});
}

bool lmx_mailbox_receive(lmx_comm *comm, int from, void *data, size_t bytes)
{
    letter **link = &comm->mailbox->from[from];
    lmx_waiter waiter = {LMX_NEVER, comm, LMX_FOR_RANKS};
    while (!*link && !lmx_is_dead(&comm->deaths, from) && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
    if (!*link)
        return false;
    memcpy(data, (*link)->data, bytes < (*link)->bytes ? bytes : (*link)->bytes);
    discard_first(link);
    return true;
}

void lmx_mailbox_flush(lmx_comm *comm)
{
    lmx_waiter waiter = {LMX_NEVER, comm, LMX_FOR_RANKS};
    while (lmx_channel_is_sending(comm->channel) && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
}
