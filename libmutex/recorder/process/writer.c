#include "recorder/process/writer.h"

#include "mpi/transport/job.h"
#include "trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BYTES_A_JOB = 1 << 30,
    LEAST_BYTES_A_RANK = 16 << 20,
    EARLY_BYTES = 1 << 20,
    FIRST_GROWTH = 64 << 10,
    LARGEST_GROWTH = 4 << 20,
    LONGEST_DATA = 1 << 20,
};

tape_header *writer_header;

static _Alignas(tape_row) char early[EARLY_BYTES];
static char *base = early;
static size_t used = sizeof(tape_header), room = EARLY_BYTES, limit;
static int file = -1;

/* The time as a date, so that ranks on other nodes agree. Unlike the system's date, it never
 * jumps. */
lmx_nanoseconds writer_now(void)
{
    static _Atomic lmx_nanoseconds offset;
    if (!offset)
        offset = lmx_read_clock(CLOCK_REALTIME) - lmx_now();
    return lmx_now() + offset;
}

/* With the blocks allocated, a full disk is an error here and not a SIGBUS later. */
static int grow(size_t needed)
{
    size_t wanted = needed + (needed < FIRST_GROWTH     ? FIRST_GROWTH
                              : needed < LARGEST_GROWTH ? needed
                                                        : LARGEST_GROWTH);
    wanted = wanted < limit ? wanted : limit;
    int failure =
        needed > limit ? EFBIG : posix_fallocate(file, (off_t)room, (off_t)(wanted - room));
    room = failure ? room : wanted;
    return failure;
}

bool writer_open(const char *folder, int rank, int size, uint64_t job, lmx_error *error)
{
    char name[32];
    snprintf(name, sizeof name, "%llx", (unsigned long long)job);
    if ((file = lmx_trace_folder_open(folder, rank, TAPE_SUFFIX, name, error)) < 0)
        return false;
    limit =
        (size_t)(BYTES_A_JOB / size > LEAST_BYTES_A_RANK ? BYTES_A_JOB / size : LEAST_BYTES_A_RANK);
    room = 0;
    int failure = grow(used);
    char *mapped = mmap(NULL, limit, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (failure || mapped == MAP_FAILED)
        return lmx_fail(error, "%s", strerror(failure ? failure : errno));
    base = memcpy(mapped, early, used);
    writer_header = (tape_header *)base;
    *writer_header =
        (tape_header){TAPE_MAGIC, TAPE_VERSION,          (uint32_t)rank,        (uint32_t)size,
                      .job = job, .alive = writer_now(), .active = writer_now()};
    return true;
}

static bool make_room(size_t needed)
{
    if (!writer_header || writer_header->full || file < 0)
        return false;
    int failure = grow(needed);
    if (!failure)
        return true;
    writer_header->full = true;
    room = 0;
    if (needed > limit)
        lmx_warn(
            "its recording has reached the limit of %zu MiB, and ends here; the program goes on",
            limit >> 20);
    else
        lmx_warn("its recording ends here (%s); the program goes on", strerror(failure));
    return false;
}

void writer_append(tape_row row, const void *data, size_t bytes)
{
    bytes = bytes < LONGEST_DATA ? bytes : LONGEST_DATA;
    size_t end = used + tape_row_size(bytes);
    if (end > room && !make_room(end))
        return;
    tape_row *place = (tape_row *)(base + used);
    if (bytes)
        memcpy(place + 1, data, bytes);
    /* The kind goes in last, so that a kill leaves a whole row or none. */
    unsigned kind = row.kind;
    row.kind = TAPE_NONE;
    row.bytes = bytes & 0xffffff;
    *place = row;
    atomic_thread_fence(memory_order_release);
    place->kind = kind & 0xff;
    used = end;
}

void writer_close(void)
{
    if (file >= 0 && ftruncate(file, (off_t)used) != 0)
        lmx_warn("cannot shorten its recording (%s)", strerror(errno));
    file = -1;
    room = 0;
}
