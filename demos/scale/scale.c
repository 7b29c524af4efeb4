/* Measures one algorithm under SMPI, and prints a line of CSV. Ranks picked at random take the
 * lock, one after another, so that the figures are those of theory's lone request. */
#include <libmutex.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

/* A pointer structure needs about N entries to settle, which only cheap algorithms can afford. */
enum { FIRST_BATCH = 8, ENTRIES_A_RANK = 4, MESSAGE_BUDGET = 20000 };

static int rank, size;

/* ---- The library's heap, through the linker's --wrap. SMPI gives each rank its own globals. ----
 */

static size_t heap_bytes;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t bytes)
{
    void *block = __real_malloc(bytes);
    heap_bytes += malloc_usable_size(block);
    return block;
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    void *block = __real_calloc(count, bytes);
    heap_bytes += malloc_usable_size(block);
    return block;
}

void *__wrap_realloc(void *block, size_t bytes)
{
    heap_bytes -= malloc_usable_size(block);
    block = __real_realloc(block, bytes);
    heap_bytes += malloc_usable_size(block);
    return block;
}

void __wrap_free(void *block)
{
    heap_bytes -= malloc_usable_size(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static double combine(double value, MPI_Op how)
{
    double result;
    MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, how, MPI_COMM_WORLD);
    return result;
}

/* The same sequence on every rank, never the same rank twice in a row. */
static int next_after(int previous)
{
    static unsigned short seed[3] = {1, 2, 3};
    return (previous + 1 + (int)(nrand48(seed) % (size - 1))) % size;
}

/* Each hands the turn to the next. Returns the seconds that this rank waited for the lock. */
static double take_turns(lmx_mutex *mutex, int entries)
{
    static int current;
    double waited = 0;
    for (int entry = 0; entry < entries; entry++) {
        int previous = current;
        MPI_Request request;
        current = next_after(previous);
        if (rank == previous)
            MPI_Isend(NULL, 0, MPI_BYTE, current, 0, MPI_COMM_WORLD, &request);
        if (rank == current)
            MPI_Irecv(NULL, 0, MPI_BYTE, previous, 0, MPI_COMM_WORLD, &request);
        if (rank == previous || rank == current)
            lmx_wait(&request, MPI_STATUS_IGNORE);
        if (rank == current) {
            double start = MPI_Wtime();
            lmx_mutex_lock(mutex);
            waited += MPI_Wtime() - start;
            lmx_mutex_unlock(mutex);
        }
    }
    return waited;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    lmx_mutex *mutex;
    double start = MPI_Wtime();
    lmx_mutex_create(MPI_COMM_WORLD, argv[1], &mutex);
    double creating = MPI_Wtime() - start, messages, earlier = 0, waited;

    /* The batches double, and the last one counts. */
    int entries = FIRST_BATCH / 2;
    do {

        waited = take_turns(mutex, entries *= 2);
        lmx_barrier(MPI_COMM_WORLD);
        messages = combine(lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_SENT), MPI_SUM) - earlier;
        earlier += messages;
    } while (entries < ENTRIES_A_RANK * size && 2 * messages < MESSAGE_BUDGET);

    double bytes = (double)heap_bytes;
    start = MPI_Wtime();
    lmx_mutex_free(&mutex);
    double freeing = MPI_Wtime() - start;
    double figures[] = {messages / entries,
                        1e6 * combine(waited, MPI_SUM) / entries,
                        combine(bytes, MPI_SUM) / size,
                        combine(bytes, MPI_MAX),
                        1e6 * combine(creating, MPI_MAX),
                        1e6 * combine(freeing, MPI_MAX)};
    if (rank == 0) {
        printf("%s,%d,%d", argv[1], size, entries);
        for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
            printf(",%.1f", figures[i]);
        putchar('\n');
    }
    MPI_Finalize();
    return 0;
}
