#include "recorder/process/next.h"

#include "explore/world/world.h"
#include "recorder/process/sites.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

enum { POOL_BYTES = 1 << 30, BLOCK_HEAD = 16, LONGEST_DATA = 1 << 20, ROOM_FOR_THE_END = 4096 };

explore_exchange *exchange;
const explore_plan *plan;
explore_outcome *outcome;
world_state *world;
_Thread_local thread *me;

static char *pool;

bool world_open(int shared_memory)
{
    exchange = shmat(shared_memory, NULL, 0);
    world = mmap(NULL, sizeof *world + BLOCK_HEAD + POOL_BYTES, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    plan = &exchange->plan;
    outcome = &exchange->outcome;
    pool = (char *)world + (sizeof *world + BLOCK_HEAD - 1) / BLOCK_HEAD * BLOCK_HEAD;
    return (intptr_t)exchange != -1 && world != MAP_FAILED;
}

tape_header *world_header(int rank)
{
    return (tape_header *)exchange->tapes[rank];
}

void world_reset(void)
{
    memset(world, 0, offsetof(world_state, ranks) + (size_t)plan->size * sizeof(rank_state));
    memset(outcome, 0, offsetof(explore_outcome, delays));
    world->thread_count = plan->size;
    for (int rank = 0; rank < plan->size; rank++) {
        world->ranks[rank].threads = world->ranks[rank].live_threads = 1;
        world->threads[rank] = (thread){.is_alive = true, .rank = rank};
        *world_header(rank) = (tape_header){TAPE_MAGIC, TAPE_VERSION, (uint32_t)rank,
                                            (uint32_t)plan->size, .job = plan->seed};
        outcome->tape_bytes[rank] = sizeof(tape_header);
    }
}

void *world_allocate(size_t bytes)
{
    int class = 64 - __builtin_clzll(bytes + BLOCK_HEAD - 1);
    char *block = class < SIZE_CLASSES ? world->spare[class] : NULL;
    if (block) {
        world->spare[class] = *(void **)block;
        return block;
    }
    if (class >= SIZE_CLASSES || world->used + ((size_t)1 << class) > POOL_BYTES)
        world_end_with(TAPE_LIMIT,
                       "the messages that wait to be received are past the limit of %d MiB",
                       POOL_BYTES >> 20);
    block = pool + world->used;
    world->used += (size_t)1 << class;
    *(int *)block = class;
    return block + BLOCK_HEAD;
}

void world_free(void *block)
{
    int class = *(int *)((char *)block - BLOCK_HEAD);
    *(void **)block = world->spare[class];
    world->spare[class] = block;
}

bool world_record(int rank, tape_row row, const void *data, size_t bytes)
{
    bytes = bytes < LONGEST_DATA ? bytes : LONGEST_DATA;
    size_t size = tape_row_size(bytes), *used = &outcome->tape_bytes[rank];
    if (*used + size > EXPLORE_TAPE_BYTES - (world->is_over ? 0 : ROOM_FOR_THE_END))
        return false;
    char *place = exchange->tapes[rank] + *used;
    row.bytes = bytes & 0xffffff;
    memset(place + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    memcpy(place, &row, sizeof row);
    if (bytes)
        memcpy(place + sizeof row, data, bytes);
    *used += size;
    return true;
}

void world_await_debugger(void)
{
    char status[4096];
    self.inside = true;
    outcome->stopped_thread = me->id;
    do {
        int file = NEXT(open)("/proc/thread-self/status", O_RDONLY);
        ssize_t length = read(file, status, sizeof status - 1);
        status[length > 0 ? length : 0] = '\0';
        close(file);
    } while (strstr(status, "TracerPid:\t0\n") && NEXT(usleep)(10000) <= 0);
}

/* The server learns that the run is over in the same way as it learns that a rank has ended. */
void world_end(void)
{
    world->is_over = true;
    if (me && plan->stops && !outcome->stopped_thread && !world->is_stuck)
        world_await_debugger();
    if (me && plan->stops && world->is_stuck)
        NEXT(kill)(NEXT(getppid)(), SIGCHLD);
    else if (me)
        _exit(0);
}

void world_note_errno(void)
{
    world->lacks_memory |= me && errno == ENOMEM;
}

void world_end_with(tape_row_kind kind, const char *format, ...)
{
    lmx_error text;
    struct rlimit memory;
    va_list values;
    world_note_errno();
    va_start(values, format);
    vsnprintf(text.text, sizeof text.text, format, values);
    va_end(values);
    self.inside = true;
    uint32_t site =
        me && kind == TAPE_FAILURE && world->running == me ? site_here() : world->crash_site;
    /* Few programs survive a refusal of memory. Under a limit, as in a grading, that is no bug. */
    if (kind != TAPE_DOUBT && world->lacks_memory && getrlimit(RLIMIT_DATA, &memory) == 0 &&
        memory.rlim_cur != RLIM_INFINITY) {
        kind = TAPE_LIMIT;
        lmx_error_prepend(&text,
                          "a rank has asked for more memory than the limit of %llu MiB, and then ",
                          (unsigned long long)memory.rlim_cur >> 20);
    }
    world->is_over = true;
    world_record(world->running ? world->running->rank : 0,
                 (tape_row){kind & 0xff, .time = EXPLORE_EPOCH + world->now, .site = site},
                 text.text, strlen(text.text));
    world_end();
}

void world_refuse(const char *call)
{
    world_end_with(TAPE_DOUBT,
                   "the program uses %s, which lmx explore does not model; use lmx record for it",
                   call);
    _exit(0);
}
