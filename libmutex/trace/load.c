#include "trace/load.h"

#include "trace/deaths.h"
#include "trace/merge.h"
#include "trace/read.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_NAMED = 8 };

struct rank_file {
    bool found, ended, cut_short;
};

typedef struct {
    run_loader *loader;
    bool begun, ended;
    int64_t rank; /* whose trace this is */
    size_t first_event;
} file_state;

static const char *const *read_names(lmx_run *run, const json *list)
{
    const char **names = lmx_arena_allocate(&run->log.strings, (size_t)run->size, sizeof *names);
    const json *item = list ? list->first : NULL;
    for (int rank = 0; rank < run->size; rank++, item = item ? item->next : NULL)
        names[rank] = item && item->string ? lmx_arena_string(&run->log.strings, item->string)
                                           : lmx_usual_name(&run->log.strings, rank);
    return names;
}

static run_demand read_demand(lmx_run *run, const json *object)
{
    int64_t line = 0, first = LMX_NOBODY, last = LMX_NOBODY;
    if (!json_string(object, "text") ||
        !json_integer(json_member(object, "line"), 1, INT32_MAX, &line))
        return (run_demand){0};
    json_integer(json_member(object, "first"), 0, run->size, &first);
    json_integer(json_member(object, "last"), 0, run->size - 1, &last);
    return (run_demand){(int)line, lmx_arena_string(&run->log.strings, json_string(object, "text")),
                        json_seconds(object, "bound"), (int)first, (int)last};
}

static bool read_begin(file_state *file, const json *object, lmx_error *error)
{
    lmx_run *run = file->loader->run;
    const json *names = json_typed(object, "processes", JSON_LIST);
    const char *mode_name = json_string(object, "mode");
    int mode = mode_name ? lmx_choice_index(mode_name, run_mode_names) : -1;
    int64_t version, size = names ? names->count : 0;
    if (!json_integer(json_member(object, "version"), 1, LMX_TRACE_VERSION, &version))
        return lmx_fail(error, "this lmx reads format versions up to %d; use a newer libmutex",
                        LMX_TRACE_VERSION);
    if (!names && !json_integer(json_member(object, "size"), 1, INT32_MAX, &size))
        size = 0;
    if (mode < 0 || size < 1 || size > RUN_MOST_PROCESSES)
        return lmx_fail(error, "\"begin\" needs a \"mode\", and from 1 to %d processes",
                        RUN_MOST_PROCESSES);
    if (!json_integer(json_member(object, "rank"), 0, size - 1, &file->rank))
        file->rank = LMX_NOBODY;
    file->begun = true;
    if (file->loader->files++)
        return (size == run->size && file->rank != LMX_NOBODY && file->loader->ranks) ||
               lmx_fail(error, "this file is from another run than those before it");
    run->size = (int)size;
    run->mode = (run_mode)mode;
    run->names = read_names(run, names);
    run->interrupted = json_flag(object, "interrupted");
    run->cut = json_flag(object, "cut");
    run->doubt = lmx_arena_string(&run->log.strings, json_string(object, "doubt"));
    run->unordered = run->doubt && json_flag(object, "unordered");
    run->warning = lmx_arena_string(&run->log.strings, json_string(object, "warning"));
    run->least_entries = read_demand(run, json_member(object, "least_entries"));
    run->most_messages = read_demand(run, json_member(object, "most_messages"));
    run->is_explored = json_flag(object, "explored");
    run->is_stuck = json_flag(object, "stuck");
    run->was_slowed = json_flag(object, "slowed");
    run->failure = lmx_arena_string(&run->log.strings, json_string(object, "failure"));
    run->seconds = json_seconds(object, "seconds");
    const json *invariant = json_typed(object, "invariant", JSON_OBJECT);
    int64_t events = 0;
    json_integer(json_member(invariant, "events"), 0, RUN_MOST_EVENTS, &events);
    run->invariant = (run_invariant){
        invariant, lmx_arena_string(&run->log.strings, json_string(invariant, "broken")),
        (size_t)events};
    if (json_flag(object, "selected"))
        return lmx_fail(error, "this file has only some of the events, so it cannot be judged; "
                               "show the trace that it came from");
    const char *title = json_string(object, json_member(object, "title") ? "title" : "program");
    if (title)
        run->title = lmx_arena_string(&run->log.strings, title);
    if (file->rank != LMX_NOBODY)
        file->loader->ranks = lmx_allocate((size_t)size, sizeof(struct rank_file));
    JSON_EACH (lock, json_typed(object, "locks", JSON_LIST))
        if (!run_read_lock(run, lock, error))
            return false;
    return true;
}

/* After --first N, the summary is that of the whole run, and counts more than the file holds. */
static bool is_summary_of_all(const lmx_run *run, const json *summary)
{
    int64_t messages = 0, entries = 0;
    json_integer(json_member(summary, "messages"), 0, RUN_MOST_EVENTS, &messages);
    json_integer(json_member(summary, "entries"), 0, RUN_MOST_EVENTS, &entries);
    for (size_t i = 0; i < run->log.events.count; i++) {
        messages -= run->log.events.at[i].kind == LMX_EVENT_SEND;
        entries -= run->log.events.at[i].kind == LMX_EVENT_ENTER;
    }
    return messages <= 0 && entries <= 0;
}

static bool read_object(file_state *file, const json *object, lmx_error *error)
{
    const char *kind = json_string(object, "event");
    if (!kind)
        return lmx_fail(error, "this is no event");
    if (file->begun == (strcmp(kind, "begin") == 0))
        return lmx_fail(error, "a trace starts with one \"begin\" line");
    if (!file->begun)
        return read_begin(file, object, error);
    if (!file->ended)
        file->ended = strcmp(kind, "end") == 0 || (strcmp(kind, "summary") == 0 &&
                                                   is_summary_of_all(file->loader->run, object));
    if (strcmp(kind, "lock") == 0)
        return run_read_lock(file->loader->run, json_member(object, "lock"), error);
    return run_read_event(file->loader->run, object, error);
}

static void note_loss(lmx_run *run)
{
    run->cut = true;
    if (!run->doubt)
        run->doubt =
            "a file has lost its end, as on a full disk, and the rest of the run is not checked";
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t\r\n")];
}

bool loader_add(run_loader *loader, FILE *in, const char *name, lmx_error *error)
{
    lmx_run *run = loader->run;
    file_state file = {loader, .first_event = run->log.events.count};
    lmx_arena memory = {0};
    char *line = NULL;
    size_t room = 0, number = 0;
    bool valid = true, cut_short = false;
    for (ssize_t length; valid && !cut_short && (length = getline(&line, &room, in)) > 0;) {
        bool marked = !number++ && strncmp(line, BYTE_ORDER_MARK, 3) == 0;
        lmx_arena_reset(&memory);
        const json *object = json_parse(line + (marked ? 3 : 0), &memory);
        /* A killed job, or a full disk, can leave half a line at the end. */
        cut_short = (!object && !is_blank(line) && line[0] == '{' && line[length - 1] != '\n') ||
                    run->log.events.count - file.first_event >= loader->most_events;
        valid = cut_short || is_blank(line) || read_object(&file, object, error);
    }
    /* getline also stops, with no mark on the stream, when a line does not fit in memory. */
    if (valid && !cut_short && !feof(in)) {
        valid = lmx_fail(error, "cannot read this line: %s", strerror(errno));
        number++;
    }
    if (!valid)
        lmx_error_prepend(error, "%s:%zu: ", name, number);
    /* A rank's own file may end early because the rank has died, which only the others can tell. */
    if (valid && file.begun && file.rank != LMX_NOBODY && feof(in)) {
        loader->ranks[file.rank] = (struct rank_file){true, file.ended && !cut_short, cut_short};
    } else {
        bool lacks_end = cut_short || (file.begun && file.rank == LMX_NOBODY && !file.ended);
        if (lacks_end && !run->cut &&
            run->log.events.count - file.first_event < loader->most_events)
            note_loss(run);
        run->cut |= lacks_end;
        run->interrupted |= cut_short || !file.ended;
        if (valid && file.begun && file.rank != LMX_NOBODY)
            loader->ranks[file.rank] = (struct rank_file){true, file.ended};
    }
    free(line);
    lmx_arena_free(&memory);
    return valid;
}

/* Returns whether some rank has come to its end. */
static bool account_for_ends(run_loader *loader)
{
    lmx_run *run = loader->run;
    bool any_ended = false;
    bool *has_died = lmx_allocate((size_t)run->size, sizeof(bool));
    run_add_crashes(run, has_died);
    for (int rank = 0; rank < run->size; rank++) {
        struct rank_file *file = &loader->ranks[rank];
        file->ended |= has_died[rank];
        if (file->cut_short && !file->ended)
            note_loss(run);
        any_ended |= file->ended && !has_died[rank];
        run->interrupted |= file->found && !file->ended;
    }
    free(has_died);
    return any_ended;
}

/* A rank that uses no lock writes no file, but every member of a lock does. */
static void look_for_members(run_loader *loader)
{
    lmx_run *run = loader->run;
    lmx_text text = {0};
    int missing = 0;
    for (size_t i = 0; i < run->locks.count; i++) {
        for (int member = 0; member < run->locks.at[i].members.count; member++) {
            int rank = run->locks.at[i].members.ranks[member];
            run->interrupted |= !loader->ranks[rank].ended;
            if (!loader->ranks[rank].found && missing++ < MOST_NAMED)
                lmx_text_printf(&text, "%s%s", text.count ? ", " : "there is no trace of ",
                                run->names[rank]);
            loader->ranks[rank].found = true;
        }
    }
    if (missing) {
        lmx_text_printf(&text,
                        "%s; LMX_TRACE must reach every rank (with Open MPI, mpirun -x LMX_TRACE), "
                        "and name a folder that all share",
                        missing > MOST_NAMED ? " and others" : "");
        run->doubt = lmx_arena_string(&run->log.strings, text.at);
    }
    lmx_text_free(&text);
}

bool loader_finish(run_loader *loader, lmx_error *error)
{
    lmx_run *run = loader->run;
    if (!loader->files)
        return lmx_fail(error, "there are no events");
    if (loader->ranks) {
        bool any_ended = account_for_ends(loader);
        look_for_members(loader);
        free(loader->ranks);
        bool has_gaps = run_merge(run, MERGE_BY_CLOCK) > 0;
        /* A job that is killed may lose its last steps, but this one went on to its end. */
        if (has_gaps && any_ended && !run->cut)
            note_loss(run);
        run->interrupted |= has_gaps;
        return true;
    }
    run_link(run);
    int early = run_first_out_of_order(run);
    if (early != NO_EVENT && run->log.events.at[early].id)
        return lmx_fail(error, "message %llu is received before it is sent",
                        (unsigned long long)run->log.events.at[early].id);
    return early == NO_EVENT ||
           lmx_fail(error, "event %d takes a key before it is given", early + 1);
}
