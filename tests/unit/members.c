/* On 3 ranks: after the members change, old messages are dropped and early ones are kept. */
#include "check.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/engine.h"

enum { OLD, NEW };

static int received;

static void receive(lmx_port *port, const lmx_packet *packet)
{
    CHECK_EQUAL(packet->message.type, NEW);
    CHECK_EQUAL(packet->message.from, 1 - port->comm->view.self);
    received++;
}

static void serve_until(const int *done)
{
    while (!*done)
        lmx_engine_poll();
}

int main(int argc, char **argv)
{
    static const int remaining[] = {2, 0};
    lmx_port port = {.receive = receive};
    lmx_comm *comm;
    MPI_Init(&argc, &argv);
    lmx_engine_enter();
    CHECK_EQUAL(lmx_comm_open(MPI_COMM_WORLD, &comm), MPI_SUCCESS);
    lmx_port_open(&port, comm);
    int rank = comm->view.self;
    /* Rank 2 changes first. Rank 0 is still in the old epoch when the new message reaches it. */
    if (rank == 0) {
        lmx_port_send(&port, 2, &(lmx_packet){.message.type = OLD});
        while (!comm->early)
            lmx_engine_poll();
        CHECK_EQUAL(received, 0);
    }
    lmx_comm_change_members(comm, remaining, 2);
    CHECK_EQUAL(comm->view.self, rank == 1 ? -1 : rank == 0);
    if (rank != 1) {
        lmx_port_send(&port, LMX_EVERYONE_ELSE, &(lmx_packet){.message.type = NEW});
        serve_until(&received);
        CHECK_EQUAL(port.unreceived, 0);
    }
    lmx_port_close(&port);
    lmx_comm_close_if_unused(comm);
    lmx_engine_leave();
    MPI_Finalize();
    puts("passed");
}
