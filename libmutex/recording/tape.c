#include "recording/tape.h"

#include "trace/run.h"

#include <errno.h>

enum { READ_BYTES = 1 << 20, LARGEST_FILE = 1 << 30, UNHEARD_THREADS = 1024 };

static size_t events_of(const tape_row *row)
{
    size_t lines = 0;
    if (row->kind == TAPE_SITE)
        return 0;
    if (row->kind == TAPE_SOURCES) /* each takes room in an event */
        return row->bytes / 64;
    if (row->kind != TAPE_TEXT && row->kind != TAPE_LOCKS)
        return row->kind == TAPE_SEND ? 2 : row->kind != TAPE_POST && row->kind != TAPE_PAUSE;
    for (unsigned i = 0; i < row->bytes; i++)
        lines += row_data(row)[i] == '\n';
    return lines;
}

static bool is_rank(const tape *file, int32_t rank)
{
    return rank >= 0 && (uint32_t)rank < file->header->size;
}

static bool lists_ranks(const tape *file, const tape_row *row)
{
    const int32_t *ranks = (const int32_t *)(row + 1);
    for (size_t i = 0; i < row->bytes / sizeof *ranks; i++)
        if (!is_rank(file, ranks[i]))
            return false;
    return row->bytes / sizeof *ranks <= file->header->size;
}

/* `started` counts the sends and posts before it. */
static bool is_sound(const tape *file, const tape_row *row, uint32_t started)
{
    bool has_peer = is_rank(file, row->peer), may_be_any = has_peer || row->peer == TAPE_ANY;
    switch (row->kind) {
    case TAPE_SEND:
        return has_peer && row->number == started && row->bytes >= offsetof(tape_values, packed) &&
               row->bytes <= sizeof(tape_values);
    case TAPE_POST: return may_be_any && row->number == started;
    case TAPE_ARRIVED:
    case TAPE_RECEIVE: return has_peer && row->number < started;
    case TAPE_DELIVERED:
    case TAPE_TAKE:
    case TAPE_CANCEL: return row->number < started;
    case TAPE_PROBE: return has_peer;
    case TAPE_JOIN:
    case TAPE_RETURN: return may_be_any && row->bytes < TAPE_NAME_BYTES;
    case TAPE_SOURCES:
    case TAPE_COMM: return lists_ranks(file, row);
    default: return true;
    }
}

static bool check_header(const tape_header *header, size_t bytes, lmx_error *error)
{
    if (bytes < sizeof *header || memcmp(header->magic, TAPE_MAGIC, sizeof header->magic) != 0)
        return lmx_fail(error, "this is no file of \"lmx record\"");
    if (header->version != TAPE_VERSION)
        return lmx_fail(error, "this lmx reads format version %d; use a newer libmutex",
                        TAPE_VERSION);
    if (header->size > RUN_MOST_PROCESSES)
        return lmx_fail(error, "this run has %u ranks, and lmx shows at most %d", header->size,
                        RUN_MOST_PROCESSES);
    return (header->rank < header->size && header->thread_count <= TAPE_MOST_THREADS &&
            header->alive >= 0) ||
           lmx_fail(error, "its header is damaged");
}

bool tape_read(tape *file, FILE *in, lmx_error *error)
{
    LMX_ARRAY(char) all = {0};
    while (!feof(in) && !ferror(in) && all.count <= LARGEST_FILE) {
        LMX_RESERVE(all, all.count + READ_BYTES);
        all.count += fread(all.at + all.count, 1, READ_BYTES, in);
    }
    *file = (tape){lmx_resize(all.at, all.count, 1)};
    return feof(in) ? tape_take(file, file->header, all.count, error)
                    : lmx_fail(error, "%s", strerror(ferror(in) ? errno : EFBIG));
}

bool tape_take(tape *file, void *block, size_t bytes, lmx_error *error)
{
    const char *end = (char *)block + bytes;
    *file = (tape){block};
    if (!check_header(file->header, bytes, error))
        return false;
    const tape_row *row = file->first = (const tape_row *)(file->header + 1);
    for (uint32_t started = 0, count = 0;
         (size_t)(end - (const char *)row) >= sizeof *row && row->kind;
         row = row_next(row), count++) {
        if ((size_t)(end - (const char *)row) < tape_row_size(row->bytes))
            break;
        if (!is_sound(file, row, started) || row->time < 0 || row->thread > count + UNHEARD_THREADS)
            return lmx_fail(error, "row %u is damaged", count + 1);
        started += row->kind == TAPE_SEND || row->kind == TAPE_POST;
        file->threads = row->thread > file->threads ? row->thread : file->threads;
        file->events += events_of(row);
    }
    file->end = row;
    /* A file ends with a whole row, or with zeros if its process was killed. */
    file->cut = file->header->full || ((const char *)row < end && *(const char *)row);
    return true;
}

void tape_cut(tape *file, size_t events)
{
    size_t kept = 0;
    EACH_ROW(row, file)
    {
        if (kept >= events) {
            *file = (tape){file->header, file->first, row, file->threads, kept, true};
            return;
        }
        kept += events_of(row);
    }
}
