/* Ranks update overlapping runs of records in one file, each under a lock on just those bytes. A
 * transfer moves money within its run, so a reader of the whole file always finds the same total.
 *
 *     mpirun -n 4 build/examples/shared_file
 *
 * Across nodes, the file system must show a finished write to other nodes, as Lustre and GPFS do.
 */
#include <fcntl.h>
#include <libmutex.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define PATH "accounts.dat"

enum { RECORDS = 16, RUN = 4, TRANSFERS = 100, AUDIT_EVERY = 10, OPENING_BALANCE = 1000 };

typedef struct {
    int64_t balance, updates;
} record;

static void need(bool has_worked)
{
    if (!has_worked) {
        perror(PATH);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int first_of_run(int rank, int turn)
{
    return (3 * rank + 5 * turn) % (RECORDS - RUN + 1);
}

/* The first of the run pays each of the others. */
static void pay(record *run, int amount)
{
    for (int i = 0; i < RUN; i++) {
        run[i].balance += i ? amount : -(RUN - 1) * amount;
        run[i].updates++;
    }
}

static void transfer(lmx_ranges *bytes, int file, int first, int amount)
{
    record run[RUN];
    uint64_t offset = (uint64_t)first * sizeof(record);
    lmx_ranges_lock(bytes, offset, sizeof run);
    need(pread(file, run, sizeof run, (off_t)offset) == sizeof run);
    pay(run, amount);
    /* With no buffer of stdio's in between, there is nothing to flush before the unlock. */
    need(pwrite(file, run, sizeof run, (off_t)offset) == sizeof run);
    lmx_ranges_unlock(bytes, offset, sizeof run);
}

/* Reads all records, beside any other readers. Returns whether the total is right. */
static bool audit(lmx_ranges *bytes, int file, record *all)
{
    size_t length = RECORDS * sizeof *all;
    lmx_ranges_rdlock(bytes, 0, length);
    need(pread(file, all, length, 0) == (ssize_t)length);
    lmx_ranges_unlock(bytes, 0, length);
    int64_t total = 0;
    for (int i = 0; i < RECORDS; i++)
        total += all[i].balance;
    return total == (int64_t)RECORDS * OPENING_BALANCE;
}

/* Compares with the same transfers, made one after another in memory. */
static int count_wrong(const record *found, record *expected, int ranks)
{
    int wrong = 0;
    for (int rank = 0; rank < ranks; rank++)
        for (int turn = 0; turn < TRANSFERS; turn++)
            pay(expected + first_of_run(rank, turn), rank + 1);
    for (int i = 0; i < RECORDS; i++)
        wrong += found[i].balance != expected[i].balance || found[i].updates != expected[i].updates;
    return wrong;
}

int main(int argc, char **argv)
{
    int provided, rank, size, wrong = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    record opening[RECORDS], found[RECORDS];
    for (int i = 0; i < RECORDS; i++)
        opening[i] = (record){OPENING_BALANCE, 0};
    int file = open(PATH, O_RDWR | O_CREAT, 0666);
    need(file >= 0);
    if (rank == 0)
        need(pwrite(file, opening, sizeof opening, 0) == sizeof opening);

    lmx_ranges *bytes;
    lmx_ranges_create(MPI_COMM_WORLD, "name=accounts", &bytes);
    lmx_barrier(MPI_COMM_WORLD);
    for (int turn = 0; turn < TRANSFERS; turn++) {
        transfer(bytes, file, first_of_run(rank, turn), rank + 1);
        if (turn % AUDIT_EVERY == 0 && !audit(bytes, file, found)) {
            printf("rank %d finds a wrong total\n", rank);
            wrong++;
        }
    }
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        audit(bytes, file, found);
        int records = count_wrong(found, opening, size);
        printf("after %d transfers, %d of %d records are wrong\n", size * TRANSFERS, records,
               RECORDS);
        wrong += records;
    }

    lmx_ranges_free(&bytes);
    close(file);
    MPI_Finalize();
    return wrong != 0;
}
