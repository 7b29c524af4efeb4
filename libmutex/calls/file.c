#include "calls/file.h"

#include "trace/run.h"

#include <errno.h>

enum { READ_BYTES = 1 << 20, LARGEST_FILE = 1 << 30, UNHEARD_THREADS = 1024 };

static size_t events_of(const calls_record *record)
{
    size_t lines = 0;
    if (record->kind == CALLS_SITE)
        return 0;
    if (record->kind == CALLS_SOURCES) /* each takes room in an event */
        return record->bytes / 64;
    if (record->kind != CALLS_TEXT && record->kind != CALLS_LOCKS)
        return record->kind == CALLS_SEND
                   ? 2
                   : record->kind != CALLS_POST && record->kind != CALLS_PAUSE;
    for (unsigned i = 0; i < record->bytes; i++)
        lines += calls_data(record)[i] == '\n';
    return lines;
}

static bool is_rank(const calls_file *file, int32_t rank)
{
    return rank >= 0 && (uint32_t)rank < file->header->size;
}

static bool lists_ranks(const calls_file *file, const calls_record *record)
{
    const int32_t *ranks = (const int32_t *)(record + 1);
    for (size_t i = 0; i < record->bytes / sizeof *ranks; i++)
        if (!is_rank(file, ranks[i]))
            return false;
    return record->bytes / sizeof *ranks <= file->header->size;
}

/* `started` counts the sends and posts before it. */
static bool is_sound(const calls_file *file, const calls_record *record, uint32_t started)
{
    bool has_peer = is_rank(file, record->peer), may_be_any = has_peer || record->peer == CALLS_ANY;
    switch (record->kind) {
    case CALLS_SEND:
        return has_peer && record->number == started &&
               record->bytes >= offsetof(calls_values, packed) &&
               record->bytes <= sizeof(calls_values);
    case CALLS_POST: return may_be_any && record->number == started;
    case CALLS_ARRIVED:
    case CALLS_RECEIVE: return has_peer && record->number < started;
    case CALLS_DELIVERED:
    case CALLS_TAKE:
    case CALLS_CANCEL: return record->number < started;
    case CALLS_PROBE: return has_peer;
    case CALLS_JOIN:
    case CALLS_RETURN: return may_be_any && record->bytes < CALLS_NAME_BYTES;
    case CALLS_SOURCES:
    case CALLS_COMM: return lists_ranks(file, record);
    default: return true;
    }
}

static bool check_header(const calls_header *header, size_t bytes, lmx_error *error)
{
    if (bytes < sizeof *header || memcmp(header->magic, CALLS_MAGIC, sizeof header->magic) != 0)
        return lmx_fail(error, "this is no file of \"lmx record\"");
    if (header->version != CALLS_VERSION)
        return lmx_fail(error, "this lmx reads format version %d; use a newer libmutex",
                        CALLS_VERSION);
    if (header->size > RUN_MOST_PROCESSES)
        return lmx_fail(error, "this run has %u ranks, and lmx shows at most %d", header->size,
                        RUN_MOST_PROCESSES);
    return (header->rank < header->size && header->thread_count <= CALLS_MOST_THREADS &&
            header->alive >= 0) ||
           lmx_fail(error, "its header is damaged");
}

bool calls_file_read(calls_file *file, FILE *in, lmx_error *error)
{
    LMX_ARRAY(char) all = {0};
    while (!feof(in) && !ferror(in) && all.count <= LARGEST_FILE) {
        LMX_RESERVE(all, all.count + READ_BYTES);
        all.count += fread(all.at + all.count, 1, READ_BYTES, in);
    }
    *file = (calls_file){lmx_resize(all.at, all.count, 1)};
    return feof(in) ? calls_file_take(file, file->header, all.count, error)
                    : lmx_fail(error, "%s", strerror(ferror(in) ? errno : EFBIG));
}

bool calls_file_take(calls_file *file, void *block, size_t bytes, lmx_error *error)
{
    const char *end = (char *)block + bytes;
    *file = (calls_file){block};
    if (!check_header(file->header, bytes, error))
        return false;
    const calls_record *record = file->first = (const calls_record *)(file->header + 1);
    for (uint32_t started = 0, count = 0;
         (size_t)(end - (const char *)record) >= sizeof *record && record->kind;
         record = calls_next(record), count++) {
        if ((size_t)(end - (const char *)record) < calls_record_size(record->bytes))
            break;
        if (!is_sound(file, record, started) || record->time < 0 ||
            record->thread > count + UNHEARD_THREADS)
            return lmx_fail(error, "record %u is damaged", count + 1);
        started += record->kind == CALLS_SEND || record->kind == CALLS_POST;
        file->threads = record->thread > file->threads ? record->thread : file->threads;
        file->events += events_of(record);
    }
    file->end = record;
    /* A file ends with a whole record, or with zeros if its process was killed. */
    file->cut = file->header->full || ((const char *)record < end && *(const char *)record);
    return true;
}

void calls_file_cut(calls_file *file, size_t events)
{
    size_t kept = 0;
    EACH_CALL (record, file) {
        if (kept >= events) {
            *file = (calls_file){file->header, file->first, record, file->threads, kept, true};
            return;
        }
        kept += events_of(record);
    }
}
