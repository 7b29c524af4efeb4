#include "recording/journal.h"

#include "trace/run.h"

#include <errno.h>

enum { READ_BYTES = 1 << 20, LARGEST_FILE = 1 << 30, UNHEARD_THREADS = 1024 };

static size_t events_of(const journal_row *row)
{
    size_t lines = 0;
    if (row->kind == JOURNAL_SITE)
        return 0;
    if (row->kind == JOURNAL_SOURCES) /* each takes room in an event */
        return row->bytes / 64;
    if (row->kind != JOURNAL_TEXT && row->kind != JOURNAL_LOCKS)
        return row->kind == JOURNAL_SEND ? 2
                                         : row->kind != JOURNAL_POST && row->kind != JOURNAL_PAUSE;
    for (unsigned i = 0; i < row->bytes; i++)
        lines += row_data(row)[i] == '\n';
    return lines;
}

static bool is_rank(const journal *file, int32_t rank)
{
    return rank >= 0 && (uint32_t)rank < file->header->size;
}

static bool lists_ranks(const journal *file, const journal_row *row)
{
    const int32_t *ranks = (const int32_t *)(row + 1);
    for (size_t i = 0; i < row->bytes / sizeof *ranks; i++)
        if (!is_rank(file, ranks[i]))
            return false;
    return row->bytes / sizeof *ranks <= file->header->size;
}

/* `started` counts the sends and posts before it. */
static bool is_sound(const journal *file, const journal_row *row, uint32_t started)
{
    bool has_peer = is_rank(file, row->peer), may_be_any = has_peer || row->peer == JOURNAL_ANY;
    switch (row->kind) {
    case JOURNAL_SEND:
        return has_peer && row->number == started &&
               row->bytes >= offsetof(journal_values, packed) &&
               row->bytes <= sizeof(journal_values);
    case JOURNAL_POST: return may_be_any && row->number == started;
    case JOURNAL_ARRIVED:
    case JOURNAL_RECEIVE: return has_peer && row->number < started;
    case JOURNAL_DELIVERED:
    case JOURNAL_TAKE:
    case JOURNAL_CANCEL: return row->number < started;
    case JOURNAL_PROBE: return has_peer;
    case JOURNAL_JOIN:
    case JOURNAL_RETURN: return may_be_any && row->bytes < JOURNAL_NAME_BYTES;
    case JOURNAL_SOURCES:
    case JOURNAL_COMM: return lists_ranks(file, row);
    default: return true;
    }
}

static bool check_header(const journal_header *header, size_t bytes, lmx_error *error)
{
    if (bytes < sizeof *header || memcmp(header->magic, JOURNAL_MAGIC, sizeof header->magic) != 0)
        return lmx_fail(error, "this is no file of \"lmx record\"");
    if (header->version != JOURNAL_VERSION)
        return lmx_fail(error, "this lmx reads format version %d; use a newer libmutex",
                        JOURNAL_VERSION);
    if (header->size > RUN_MOST_PROCESSES)
        return lmx_fail(error, "this run has %u ranks, and lmx shows at most %d", header->size,
                        RUN_MOST_PROCESSES);
    return (header->rank < header->size && header->thread_count <= JOURNAL_MOST_THREADS &&
            header->alive >= 0) ||
           lmx_fail(error, "its header is damaged");
}

bool journal_read(journal *file, FILE *in, lmx_error *error)
{
    LMX_ARRAY(char) all = {0};
    while (!feof(in) && !ferror(in) && all.count <= LARGEST_FILE) {
        LMX_RESERVE(all, all.count + READ_BYTES);
        all.count += fread(all.at + all.count, 1, READ_BYTES, in);
    }
    *file = (journal){lmx_resize(all.at, all.count, 1)};
    return feof(in) ? journal_take(file, file->header, all.count, error)
                    : lmx_fail(error, "%s", strerror(ferror(in) ? errno : EFBIG));
}

bool journal_take(journal *file, void *block, size_t bytes, lmx_error *error)
{
    const char *end = (char *)block + bytes;
    *file = (journal){block};
    if (!check_header(file->header, bytes, error))
        return false;
    const journal_row *row = file->first = (const journal_row *)(file->header + 1);
    for (uint32_t started = 0, count = 0;
         (size_t)(end - (const char *)row) >= sizeof *row && row->kind;
         row = row_next(row), count++) {
        if ((size_t)(end - (const char *)row) < journal_row_size(row->bytes))
            break;
        if (!is_sound(file, row, started) || row->time < 0 || row->thread > count + UNHEARD_THREADS)
            return lmx_fail(error, "row %u is damaged", count + 1);
        started += row->kind == JOURNAL_SEND || row->kind == JOURNAL_POST;
        file->threads = row->thread > file->threads ? row->thread : file->threads;
        file->events += events_of(row);
    }
    file->end = row;
    /* A file ends with a whole row, or with zeros if its process was killed. */
    file->cut = file->header->full || ((const char *)row < end && *(const char *)row);
    return true;
}

void journal_cut(journal *file, size_t events)
{
    size_t kept = 0;
    EACH_ROW(row, file)
    {
        if (kept >= events) {
            *file = (journal){file->header, file->first, row, file->threads, kept, true};
            return;
        }
        kept += events_of(row);
    }
}
