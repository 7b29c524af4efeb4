#include "recording/read.h"

#include "recording/standstill.h"
#include "trace/merge.h"

/* Leaves room for the events that mark sections. */
enum { MOST_TAKEN = RUN_MOST_EVENTS / 5 * 4, MOST_NAMED = 4 };

static const tape_header *any_header(const job_recording *job)
{
    for (int rank = 0; rank < job->size; rank++)
        if (job->ranks[rank].file.header)
            return job->ranks[rank].file.header;
    return NULL;
}

static bool fits(job_recording *job, const tape_header *header, lmx_error *error)
{
    if (!job->ranks) {
        job->size = (int)header->size;
        job->ranks = lmx_allocate(header->size, sizeof *job->ranks);
        return true;
    }
    return (header->size == (uint32_t)job->size && header->job == any_header(job)->job &&
            !job->ranks[header->rank].file.header) ||
           lmx_fail(error, "this file is from another run than those before it");
}

static bool add_file(job_recording *job, const tape *file, bool is_sound, lmx_error *error)
{
    if (is_sound && fits(job, file->header, error)) {
        job->ranks[file->header->rank].file = *file;
        return true;
    }
    free(file->header);
    return false;
}

bool recording_add(job_recording *job, FILE *in, const char *name, lmx_error *error)
{
    tape file;
    if (add_file(job, &file, tape_read(&file, in, error), error))
        return true;
    lmx_error_prepend(error, "%s: ", name);
    return false;
}

bool recording_add_copy(job_recording *job, const void *bytes, size_t count, lmx_error *error)
{
    tape file;
    return add_file(
        job, &file,
        tape_take(&file, memcpy(lmx_resize(NULL, count, 1), bytes, count), count, error), error);
}

const json *recording_options(job_recording *job)
{
    for (int rank = 0; rank < job->size; rank++)
        EACH_ROW(row, &job->ranks[rank].file)
    if (row->kind == TAPE_OPTIONS)
        return json_parse(lmx_arena_copy(&job->memory, row_data(row), row->bytes), &job->memory);
    return NULL;
}

/* Past the limit, each rank keeps the same share of its calls. Returns whether any are missing that
 * were wanted. */
static bool cut_to_size(job_recording *job, size_t most_events)
{
    size_t total = 0;
    bool is_lost = false;
    for (int rank = 0; rank < job->size; rank++) {
        is_lost |= job->ranks[rank].file.cut;
        if (most_events)
            tape_cut(&job->ranks[rank].file, most_events);
        total += job->ranks[rank].file.events;
    }
    for (int rank = 0; total > MOST_TAKEN && rank < job->size; rank++)
        tape_cut(&job->ranks[rank].file,
                 (size_t)((double)job->ranks[rank].file.events * MOST_TAKEN / (double)total));
    return is_lost || total > MOST_TAKEN;
}

/* Sets how long all ranks ran, and returns when the first began. */
static int64_t measure(const job_recording *job, lmx_run *run)
{
    int64_t start = INT64_MAX, end = INT64_MAX;
    for (int rank = 0; rank < job->size; rank++) {
        const tape *file = &job->ranks[rank].file;
        int64_t last = file->header && !file->cut ? file->header->alive : 0;
        EACH_ROW(row, file)
        {
            start = row->time < start ? row->time : start;
            last = row->time > last ? row->time : last;
            run->is_explored |= row->kind == TAPE_EXPLORED;
            run->is_stuck |= row->kind == TAPE_EXPLORED && row->tag;
            run->was_slowed |= row->kind == TAPE_EXPLORED && row->number;
        }
        end = last && last < end ? last : end;
        run->cut |= file->cut;
        run->interrupted |= file->cut || !file->header || file->header->ending != TAPE_FINALIZED;
    }
    /* Count from a microsecond earlier, since an event's time of 0 would mean "not known". */
    start -= start >= 1000 ? 1000 : 0;
    run->seconds = end > start && end < INT64_MAX ? (double)(end - start) / 1e9 : 0;
    return start;
}

/* ---- What the reader should know ---- */

static void tell_unmodelled(const job_recording *job, lmx_text *text)
{
    int named = 0;
    for (int rank = 0; rank < job->size; rank++) {
        EACH_ROW(row, &job->ranks[rank].file)
        {
            char name[2 * TAPE_NAME_BYTES];
            if (row->kind != TAPE_UNMODELLED)
                continue;
            snprintf(name, sizeof name, "%.*s", (int)row->bytes, row_data(row));
            if (!strstr(lmx_text_string(text), name) && named < MOST_NAMED)
                lmx_text_printf(text, "%s%s", named++ ? ", " : "the program uses ", name);
        }
    }
    if (named)
        lmx_text_add(text, ", which may order its ranks in ways that are not recorded");
}

/* Tells of the first row of this kind. One is enough, since all ranks are linked in the same
 * way. */
static void tell_first(const job_recording *job, tape_row_kind kind, lmx_text *text)
{
    for (int rank = 0; rank < job->size; rank++) {
        EACH_ROW(row, &job->ranks[rank].file)
        {
            lmx_error said;
            if (row->kind != kind)
                continue;
            lmx_error_set(&said, "%.*s", (int)row->bytes, row_data(row));
            lmx_text_separate(text, "\n");
            lmx_text_add_printable(text, said.text);
            if (recording_site(job, rank, row->site)) {
                lmx_text_add(text, ",");
                run_tell_site(text, recording_site(job, rank, row->site));
            }
            return;
        }
    }
}

static void tell_ending(const tape_header *header, const char *name, lmx_text *text)
{
    if (header && (header->ending == TAPE_RUNNING || header->ending == TAPE_FINALIZED))
        return;
    lmx_text_separate(text, "\n");
    if (!header)
        lmx_text_printf(text, "there is no recording of %s; name a folder that all nodes share",
                        name);
    else if (header->ending == TAPE_CRASHED)
        lmx_text_printf(text, "%s crashed (%s)", name, strsignal((int)(header->code % 128)));
    else if (header->ending == TAPE_ABORTED)
        lmx_text_printf(text, "%s called MPI_Abort with code %d", name, (int)header->code);
    else
        lmx_text_printf(text, "%s ended without MPI_Finalize", name);
}

/* Notes what keeps the run from a full verdict. `is_lost` says that events are missing which the
 * user has not asked to leave out. */
static void note_doubts(const job_recording *job, bool is_lost, lmx_run *run)
{
    lmx_text text = {0}, warning = {0};
    bool unsafe = false;
    tell_unmodelled(job, &text);
    lmx_text doubt = {0};
    tell_first(job, TAPE_DOUBT, &doubt);
    if (run->is_explored && text.count &&
        doubt.count) { /* both name the call that has ended the run */
        lmx_text_clear(&text);
        lmx_text_add(
            &doubt, "\nthat shows the run, but cannot judge sections that such a call keeps apart");
    }
    if (doubt.count)
        lmx_text_printf(&text, "%s%s", text.count ? "\n" : "", doubt.at);
    lmx_text_free(&doubt);
    run->unordered = text.count;
    tell_first(job, TAPE_LIMIT, &text);
    tell_first(job, TAPE_FAILURE, &warning);
    run->failure = lmx_arena_string(&run->log.strings, warning.at);
    lmx_text_free(&warning);
    warning = (lmx_text){0};
    for (int rank = 0, told = 0; rank < job->size; rank++) {
        const tape_header *header = job->ranks[rank].file.header;
        size_t before = text.count;
        if (told < MOST_NAMED)
            tell_ending(header, run->names[rank], &text);
        told += text.count > before;
        unsafe |= header && header->unsafe_threads;
    }
    if (unsafe)
        lmx_text_add(
            &warning,
            "two threads of a rank call MPI, which needs MPI_Init_thread with MPI_THREAD_MULTIPLE. "
            "The recorder keeps them apart; without it, the program may crash or lose messages");
    tell_first(job, TAPE_WARNING, &warning);
    if (run->cut) {
        lmx_text *where = is_lost ? &text : &warning;
        lmx_text_separate(where, "\n");
        lmx_text_printf(where, "only the first %.3g s of the run are here%s", run->seconds,
                        is_lost ? ", and the rest is not checked: a file has lost its end, or the "
                                  "run is past the limits of a recording"
                                : "");
    }
    run->doubt = lmx_arena_string(&run->log.strings, text.at);
    run->warning = lmx_arena_string(&run->log.strings, warning.at);
    lmx_text_free(&text);
    lmx_text_free(&warning);
}

/* ---- The program's own lock, and clocks ---- */

static int by_tag(const void *a, const void *b)
{
    int first = ((const tag_name *)a)->tag, second = ((const tag_name *)b)->tag;
    return (first > second) - (first < second);
}

static void add_program_lock(lmx_run *run, tag_names *tags)
{
    lmx_lock_info *lock = run_add_recorded_lock(run, "");
    lmx_message_type *types =
        lmx_arena_allocate(&run->log.strings, tags->known.count + 1, sizeof *types);
    lock->types = types;
    if (tags->known.count)
        qsort(tags->known.at, tags->known.count, sizeof(tag_name), by_tag);
    for (size_t i = 0; i < tags->known.count; i++)
        if (run_type_index(lock, tags->known.at[i].name) < 0)
            types[lock->type_count++].name =
                lmx_arena_string(&run->log.strings, tags->known.at[i].name);
    if (tags->overflowed)
        types[lock->type_count++].name = other_tags;
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_event *event = &run->log.events.at[i];
        if (event->lock != PROGRAM_LOCK)
            continue;
        event->lock = lock->id;
        if (event->kind == LMX_EVENT_SEND || event->kind == LMX_EVENT_RECEIVE)
            event->type = types[run_type_index(lock, event->type)].name;
    }
}

/* The program has no clock that we know of, so it gets Lamport's. Beside libmutex, whose clock
 * decides who enters, its steps show that one. */
static void set_clocks(lmx_run *run)
{
    uint64_t *at_rank = lmx_allocate((size_t)run->size, sizeof *at_rank);
    uint64_t *in_signal = lmx_allocate((size_t)run->graph.signal_count, sizeof *in_signal);
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_event *event = &run->log.events.at[i];
        uint64_t *own = &at_rank[event->rank];
        signal_list takes = graph_takes(&run->graph, i), gives = graph_gives(&run->graph, i);
        if (run->locks.count > 1) {
            event->clock = *own = event->clock ? event->clock : *own;
            continue;
        }
        for (int k = 0; k < takes.count; k++)
            *own = in_signal[takes.at[k]] > *own ? in_signal[takes.at[k]] : *own;
        event->clock = *own += lmx_opens_step(event) && event->kind != LMX_EVENT_WAIT;
        for (int k = 0; k < gives.count; k++)
            in_signal[gives.at[k]] = *own > in_signal[gives.at[k]] ? *own : in_signal[gives.at[k]];
    }
    free(at_rank);
    free(in_signal);
}

bool recording_to_run(job_recording *job, tag_names *tags, size_t most_events, lmx_run *run,
                      lmx_error *error)
{
    const char **names = lmx_arena_allocate(&run->log.strings, (size_t)job->size, sizeof *names);
    for (int rank = 0; rank < job->size; rank++)
        names[rank] = lmx_usual_name(&run->log.strings, rank);
    run->mode = RUN_TRACE;
    run->size = job->size;
    run->names = names;
    bool is_lost = cut_to_size(job, most_events);
    conversion c = {job, run, tags, measure(job, run)};
    note_doubts(job, is_lost, run);
    recording_match(job);
    for (int rank = 0; rank < job->size; rank++) {
        if (!events_add_rank(&c, rank, error)) {
            lmx_error_prepend(error, "rank %d: ", rank);
            return false;
        }
    }
    if (run->interrupted && !run->cut && !run->doubt)
        standstill_add_waits(&c);
    add_program_lock(run, tags);
    if (run_merge(run, MERGE_BY_TIME)) {
        if (!run->cut && !run->doubt)
            run->doubt = "a message was received whose send is not recorded, so the run is judged "
                         "only up to there";
        run->interrupted = run->cut = true;
    }
    set_clocks(run);
    return true;
}
