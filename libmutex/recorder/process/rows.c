/* A thread's rows, and what it waits for. */
#include "recorder/process/sites.h"
#include "recorder/process/thread.h"

_Thread_local program_thread self;
program_thread *threads;
bool recording;

static bool is_same(const awaited *a, const awaited *b)
{
    return a->call == b->call && memcmp(&a->row, &b->row, sizeof a->row) == 0;
}

bool call_awaits(awaited what)
{
    awaited *place = self.waits, *end = self.waits + self.wait_count;
    bool opens_test = true;
    for (awaited *each = self.waits; each < end; each++) {
        opens_test &= each->seen != self.now;
        if (!what.repeated && ((what.repeated = is_same(each, &what)) || each->seen < place->seen))
            place = each;
    }
    self.more_waits = opens_test ? 0 : self.more_waits;
    what.seen = self.now;
    what.site = what.repeated ? place->site : site_here();
    if (!what.repeated && self.wait_count < MOST_WAITS)
        self.waits[self.wait_count++] = what;
    else if (what.repeated || place->seen != self.now)
        *place = (awaited){what.row, what.call, what.collective, self.now, true, what.site};
    else
        self.more_waits++;
    return what.repeated || end == self.waits + MOST_WAITS;
}

void call_record(tape_row row, const void *data, size_t bytes)
{
    static uint32_t numbered;
    self.number = self.number ? self.number : ++numbered;
    if (self.paused_until)
        writer_append((tape_row){TAPE_PAUSE, .thread = self.number, .time = self.paused_until},
                      NULL, 0);
    self.paused_until = 0;
    row.thread = self.number;
    row.site = row.kind == TAPE_POST || row.kind > TAPE_RETURN ? 0 : site_here();
    row.time = self.now;
    writer_append(row, data, bytes);
}

void call_record_traffic(tape_row row, const void *data, size_t bytes)
{
    call_record(row, data, bytes);
    writer_header->active = self.now;
    self.traffic = self.now;
    self.wait_count = 0;
}

void call_report_waits(tape_header *header, const program_thread *t, uint32_t name,
                       tape_activity activity, lmx_nanoseconds since)
{
    uint32_t first = header->thread_count, others = activity == TAPE_BLOCKED ? t->more_waits : 0;
    for (const awaited *each = t->waits; each < t->waits + t->wait_count; each++) {
        if (activity == TAPE_BLOCKED ? each->seen != t->now : !each->repeated || each->seen < since)
            continue;
        if (header->thread_count > first && first >= TAPE_MOST_THREADS / 2) {
            others++;
            continue;
        }
        tape_thread *entry = &header->threads[header->thread_count++];
        *entry = (tape_thread){activity, .awaited = each->row};
        entry->awaited.thread = name;
        entry->awaited.site = each->site;
        strncpy(entry->call, each->call, TAPE_NAME_BYTES - 1);
        strncpy(entry->collective, each->collective ? each->collective : "", TAPE_NAME_BYTES - 1);
    }
    if (header->thread_count == first)
        header->threads[header->thread_count++] = (tape_thread){TAPE_BUSY};
    header->threads[header->thread_count - 1].others = others;
}
