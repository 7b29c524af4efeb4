/* For `lmx record`: ranks take turns, and only the kind of call under test orders them. Each
 * message carries a number of its own, which its receiver prints, so that a wrong match shows. */
#include "plain.h"

enum { TOKEN = 5 };

static MPI_Comm comm;
static int serial;

static void got(int value)
{
    printf("got %d\n", value);
}

static int *fresh(void)
{
    static int values[1000];
    values[serial] = 1000 * (rank + 1) + serial;
    return &values[serial++];
}

#define OUT(to) fresh(), 1, MPI_INT, to, TOKEN, comm

enum { SEND_WAYS = 8, RECEIVE_WAYS = 17 };

static void pass(int way, int to)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int unused;
    switch (way) {
    case 0: MPI_Send(OUT(to)); break;
    case 1: MPI_Ssend(OUT(to)); break;
    case 2: MPI_Bsend(OUT(to)); break;
    case 3: MPI_Isend(OUT(to), &request); break;
    case 4: MPI_Issend(OUT(to), &request); break;
    case 5: MPI_Ibsend(OUT(to), &request); break;
    case 6:
        MPI_Sendrecv(fresh(), 1, MPI_INT, to, TOKEN, &unused, 1, MPI_INT, MPI_PROC_NULL, 0, comm,
                     MPI_STATUS_IGNORE);
        break;
    default: MPI_Send_init(OUT(to), &request); MPI_Start(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
}

static void complete(int way, MPI_Request requests[2])
{
    MPI_Status statuses[2];
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* gcc takes MPICH's for an empty array */
    int done = 0, index, indices[2];
    while (!done) {
        switch (way) {
        case 0: done = !MPI_Wait(&requests[1], MPI_STATUS_IGNORE); break;
        case 1: MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE); break;
        case 2: done = !MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); break;
        case 3: MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE); break;
        case 4: MPI_Waitsome(2, requests, &done, indices, ignored); break;
        case 5: MPI_Testsome(2, requests, &done, indices, statuses); break;
        case 6:
            done = !MPI_Waitall(2, requests, statuses);
            CHECK_EQUAL(statuses[1].MPI_TAG, TOKEN);
            break;
        case 7: MPI_Testall(2, requests, &done, ignored); break;
        default: MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE);
        }
    }
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void await(int way, int from)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Message message;
    MPI_Status status;
    int value = 0, done = 0;
    if (way <= 8) {
        MPI_Irecv(&value, 1, MPI_INT, way % 2 ? MPI_ANY_SOURCE : from, MPI_ANY_TAG, comm,
                  &requests[1]);
        complete(way, requests);
    } else if (way == 9) {
        MPI_Recv_init(&value, 1, MPI_INT, from, TOKEN, comm, &requests[1]);
        MPI_Startall(1, &requests[1]);
        MPI_Wait(&requests[1], &status);
        MPI_Request_free(&requests[1]);
    } else if (way == 10) {
        MPI_Mprobe(from, TOKEN, comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    } else if (way == 11) {
        while (!done)
            MPI_Improbe(MPI_ANY_SOURCE, TOKEN, comm, &done, &message, &status);
        MPI_Imrecv(&value, 1, MPI_INT, &message, &requests[1]);
        complete(0, requests);
    } else if (way == 12) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, from, TOKEN, comm, &status);
    } else {
        if (way == 13)
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        while (way == 14 && !done)
            MPI_Iprobe(from, TOKEN, comm, &done, MPI_STATUS_IGNORE);
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, TOKEN, comm,
                 way % 2 ? &status : MPI_STATUS_IGNORE);
    }
    got(value);
}

static void lap(int number)
{
    int own;
    MPI_Comm_rank(comm, &own);
    if (own > 0)
        await(number % RECEIVE_WAYS, own - 1);
    section();
    pass(number % SEND_WAYS, (own + 1) % size);
    if (own == 0)
        await(number % RECEIVE_WAYS, size - 1);
}

static void ring(void)
{
    static char buffer[1 << 16];
    MPI_Buffer_attach(buffer, sizeof buffer);
    comm = WORLD;
    for (int number = 0; number < 2 * RECEIVE_WAYS; number++)
        lap(number);
}

static void communicators(void)
{
    MPI_Comm made[5];
    MPI_Request request;
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_split(WORLD, 0, (size - rank) % size, &made[0]);
    MPI_Comm_dup(made[0], &made[1]);
    MPI_Comm_idup(WORLD, &made[2], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_create_group(WORLD, group, 0, &made[3]);
    MPI_Cart_create(WORLD, 1, &size, &(int){1}, 0, &made[4]);
    /* The same ranks and tag on another communicator, sent first and received last. */
    int value;
    comm = WORLD;
    MPI_Isend(OUT((rank + 1) % size), &request);
    for (int i = 0; i < 5; i++) {
        comm = made[i];
        lap(0);
        MPI_Comm_free(&made[i]);
    }
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, TOKEN, WORLD, MPI_STATUS_IGNORE);
    got(value);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Receives complete in another order than they were posted, with one cancelled before them. */
static void posting_order(void)
{
    int values[5], cancelled, other = 1 - rank;
    MPI_Request requests[5], own;
    MPI_Status status;
    comm = WORLD;
    for (int i = 0; i < 4; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, i % 2 ? MPI_ANY_SOURCE : other, TOKEN, comm,
                  &requests[i]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled, "it was not cancelled");
    MPI_Barrier(comm);
    for (int i = 1; i < 4; i++)
        MPI_Rsend(OUT(other));
    MPI_Request_free(&requests[1]); /* it takes a message, and nobody ever looks */
    for (int i = 3; i > 1; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        got(values[i]);
    }
    MPI_Isend(OUT(rank), &own);
    MPI_Recv(&values[4], 1, MPI_INT, rank, TOKEN, comm, MPI_STATUS_IGNORE);
    got(values[4]);
    MPI_Wait(&own, MPI_STATUS_IGNORE);
    section();
    MPI_Barrier(comm);
}

/* Rank 0 has its section before the call, and rank 1 after it. */
static void between(void)
{
    const char *name = arguments[0];
    int in[2] = {0}, out[2] = {0}, root = arguments[1] ? arguments[1][0] - '0' : 0;
    MPI_Request request;
    MPI_Win window = MPI_WIN_NULL;
    if (strcmp(name, "window") == 0)
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &window);
    if (rank == 0)
        section();
    nap(rank * 20000);
    if (strcmp(name, "barrier") == 0) {
        MPI_Barrier(WORLD);
    } else if (strcmp(name, "bcast") == 0) {
        MPI_Bcast(in, 1, MPI_INT, root, WORLD);
    } else if (strcmp(name, "reduce") == 0) {
        MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, root, WORLD);
    } else if (strcmp(name, "scan") == 0) {
        MPI_Scan(&size, in, 1, MPI_INT, MPI_SUM, WORLD);
        CHECK_EQUAL(in[0], size * (rank + 1));
    } else if (strcmp(name, "iallgather") == 0) {
        MPI_Iallgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (strcmp(name, "window") == 0) {
        MPI_Win_fence(0, window);
        MPI_Win_free(&window);
    } else if (rank == 0 && strcmp(name, "probe") == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
    } else if (strcmp(name, "probe") == 0) {
        MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        (strcmp(name, "ssend") == 0 ? MPI_Ssend : MPI_Send)(out, 1, MPI_INT, 0, 0, WORLD);
    }
    if (rank == 1)
        section();
    if (rank == 1 && strcmp(name, "probe") == 0)
        MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Three ranks take turns, with a collective call between. Bit k of the argument says whether data
 * goes from the rank of turn k to the next. */
static void carried(void)
{
    int in[3] = {0}, out[3] = {0}, places[3] = {0, 1, 2};
    const char *name = arguments[0];
    for (int turn = 0; turn < 2; turn++) {
        int count = (arguments[1][0] - '0') >> turn & 1, sent[3] = {0}, got[3] = {0},
            other = (turn + 2) % 3;
        MPI_Request request;
        MPI_Comm copy;
        if (rank == turn)
            section();
        sent[turn + 1] = rank == turn ? count : rank == other;
        got[turn] = rank == turn + 1 && count;
        got[other] = rank == turn + 1;
        if (strcmp(name, "bcast") == 0) {
            MPI_Bcast(in, count, MPI_INT, turn, WORLD);
        } else if (strcmp(name, "allreduce") == 0) {
            MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, WORLD);
        } else if (strcmp(name, "gatherv") == 0) {
            MPI_Gatherv(out, sent[turn + 1], MPI_INT, in, got, places, MPI_INT, turn + 1, WORLD);
        } else if (strcmp(name, "ialltoallv") == 0) {
            MPI_Ialltoallv(out, sent, places, MPI_INT, in, got, places, MPI_INT, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            count ? MPI_Comm_split(WORLD, 0, 0, &copy) : MPI_Comm_dup(WORLD, &copy);
            MPI_Comm_free(&copy);
        }
    }
    if (rank == 2)
        section();
}

/* The synchronous send ends only once the receive has begun, which is after rank 0's section. */
static void matched_late(void)
{
    MPI_Message message;
    if (rank == 1)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD);
    else
        MPI_Mprobe(1, 0, WORLD, &message, MPI_STATUS_IGNORE);
    section();
    if (rank == 0)
        MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void send_to_self(const void *data, int count, MPI_Datatype type, int tag)
{
    static char in[1 << 16];
    MPI_Sendrecv(data, count, type, 0, tag, in, sizeof in, MPI_PACKED, 0, tag, WORLD,
                 MPI_STATUS_IGNORE);
}

static void values(void)
{
    struct packet {
        int type;
        double share;
        short pair[2];
    } packet = {7, 0.5, {-1, 2}};
    static int many[10000] = {1, 2, 3, 4, 5, 6, 7};
    MPI_Datatype mixed, strided, large;
    MPI_Type_create_struct(3, (int[]){1, 1, 2},
                           (MPI_Aint[]){offsetof(struct packet, type),
                                        offsetof(struct packet, share),
                                        offsetof(struct packet, pair)},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_SHORT}, &mixed);
    MPI_Type_vector(3, 1, 2, MPI_INT, &strided);
    MPI_Type_contiguous(10000, MPI_INT, &large);
    MPI_Type_commit(&mixed);
    MPI_Type_commit(&strided);
    MPI_Type_commit(&large);
    send_to_self(&packet, 1, mixed, 1);
    send_to_self(many, 1, strided, 2);
    send_to_self((int[]){65, -3}, 2 * sizeof(int), MPI_BYTE, 3);
    send_to_self("a \"b\"", 6, MPI_CHAR, 4);
    send_to_self(many, 100, MPI_INT, 5);
    send_to_self(many, 1, large, 6);
    send_to_self(NULL, 0, MPI_INT, 7);
    for (int tag = 100; tag < 200; tag++)
        send_to_self(&tag, 1, MPI_INT, tag);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(ring),    CASE(communicators), CASE(posting_order), CASE(between),
        CASE(carried), CASE(matched_late),  CASE(values),        {0}};
    return run_case(argc, argv, cases);
}
