/* Exclusion and progress, on real ranks. */
#include "cases.h"

enum { ROUNDS = 20 };

static void exclusion(void)
{
    EACH_SPEC (spec) {
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        for (int i = 0; i < ROUNDS; i++) {
            count_under(mutex, 0, 1 + i % 2);
            nap(dice(3) ? 0 : dice(500));
        }
        CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
        CHECK(!mutex, "the handle was not cleared");
        witness_expect(0, size * ROUNDS * 3 / 2);
    }
}

/* Shows that the witness can see a failure. */
static void no_lock(void)
{
    MPI_Barrier(WORLD);
    for (int i = 0; i < ROUNDS; i++)
        witness_count(0, 2000);
    witness_expect(0, size * ROUNDS);
}

static void await_count(long count, int microseconds)
{
    while (witness_read(0) < count)
        if (microseconds)
            nap(microseconds);
}

/* Rank 0 has the token or coordinates, and does not call the library until the others are done. */
static void absent_rank(void)
{
    enum { SLEEPS, COMPUTES, IN_BARRIER, FINISHES_EARLY };
    EACH_SPEC (spec) {
        for (int absence = SLEEPS; absence <= FINISHES_EARLY; absence++) {
            lmx_mutex *mutex = new_mutex(WORLD, spec);
            if (rank != 0)
                count_under(mutex, 0, 3);
            else if (absence == SLEEPS || absence == COMPUTES)
                await_count(3 * (size - 1), absence == SLEEPS ? 20000 : 0);
            if (absence == IN_BARRIER)
                MPI_Barrier(WORLD);
            lmx_mutex_free(&mutex);
            witness_expect(0, 3 * (size - 1));
        }
    }
}

static void manual_waits(void)
{
    EACH_SPEC (spec) {
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        MPI_Request request;
        MPI_Status status;
        int word = 0;
        if (rank == 0) {
            while (witness_read(0) < 1)
                lmx_progress();
            MPI_Irecv(&word, 1, MPI_INT, 1, 7, WORLD, &request);
            CHECK_EQUAL(lmx_wait(&request, &status), LMX_OK);
            CHECK(word == 42 && status.MPI_TAG == 7, "got %d", word);
        } else if (rank == 1) {
            count_under(mutex, 0, 3);
            MPI_Send(&(int){42}, 1, MPI_INT, 0, 7, WORLD);
            count_under(mutex, 0, 3);
        }
        witness_expect(0, 6);
        lmx_mutex_free(&mutex);
    }
}

static void wildcard_receive(void)
{
    EACH_SPEC (spec) {
        char inbox[1024];
        int arrived;
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(inbox, sizeof inbox, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        count_under(mutex, 0, 5);
        lmx_mutex_free(&mutex);
        MPI_Test(&request, &arrived, &status);
        CHECK(!arrived, "%s leaked a message", spec);
        witness_expect(0, 5 * size);
        MPI_Send("mine", 5, MPI_CHAR, (rank + 1) % size, 3, WORLD);
        MPI_Wait(&request, &status);
        CHECK(status.MPI_TAG == 3 && strcmp(inbox, "mine") == 0, "%s", spec);
    }
}

static void other_communicators(void)
{
    EACH_SPEC (spec) {
        MPI_Comm half;
        MPI_Comm_split(WORLD, rank % 2, -rank, &half);
        lmx_mutex *shared = new_mutex(half, spec), *own = new_mutex(MPI_COMM_SELF, spec);
        count_under(shared, rank % 2, 5);
        count_under(own, 2 + rank, 2);
        lmx_mutex_free(&own);
        lmx_mutex_free(&shared);
        MPI_Comm_free(&half);
        witness_expect(0, 5 * ((size + 1) / 2));
        witness_expect(1, 5 * (size / 2));
    }
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(exclusion),
                                      CASE(no_lock),
                                      CASE(absent_rank),
                                      CASE(manual_waits),
                                      CASE(wildcard_receive),
                                      CASE(other_communicators),
                                      {0}};
    return run_case(argc, argv, cases);
}
