#include "cli/stored_run.h"

#include "calls/recording.h"
#include "calls/sections.h"
#include "cli/judging.h"
#include "trace/folder.h"
#include "trace/load.h"

#include <dirent.h>
#include <errno.h>

typedef struct {
    run_loader traces;
    job_calls calls;
} sources;

static bool load_file(sources *from, const char *path, bool has_calls, lmx_error *error)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!in)
        return lmx_fail(error, "%s: %s", path, strerror(errno));
    bool loaded = has_calls ? recording_add(&from->calls, in, path, error)
                            : loader_add(&from->traces, in, path, error);
    fclose(in);
    return loaded &&
           (!from->calls.ranks || !from->traces.files ||
            lmx_fail(error, "%s: this file is from another run than those before it", path));
}

static int is_trace(const struct dirent *entry)
{
    return lmx_is_trace_name(entry->d_name);
}

static bool load_path(sources *from, const char *path, lmx_error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_trace, alphasort);
    if (count < 0)
        return load_file(from, path,
                         lmx_is_calls_name(strrchr(path, '/') ? strrchr(path, '/') + 1 : path),
                         error);
    bool loaded = count || lmx_fail(error,
                                    "%s: there is no trace here; run the program with \"lmx "
                                    "record\", or with LMX_TRACE set to this folder",
                                    path);
    for (int i = 0; i < count; i++) {
        lmx_text file = {0};
        lmx_text_printf(&file, "%s/%s", path, entries[i]->d_name);
        loaded = loaded && load_file(from, file.at, lmx_is_calls_name(entries[i]->d_name), error);
        lmx_text_free(&file);
        free(entries[i]);
    }
    free(entries);
    return loaded;
}

static bool mark_sections(stored_run *s, const section_rules *rules, lmx_error *error)
{
    section_lines found = {0};
    bool valid =
        !rules->patterns[SAYS_ENTER].source || (rules_read_lines(rules, &s->run, &found, error) &&
                                                sections_mark(&s->run, rules, &found, error));
    if (valid)
        rules_all_matched(rules, &s->run, &found, &s->unmatched);
    section_lines_free(&found);
    return valid;
}

static bool interpret(stored_run *s, sources *from, const options *given, size_t most_events,
                      lmx_error *error)
{
    judging j;
    const char *program = json_string(recording_options(&from->calls), "program");
    if (program)
        s->run.title = lmx_arena_string(&s->run.log.strings, program);
    bool valid = judging_choose(&j, given, recording_options(&from->calls), error) &&
                 (!from->calls.ranks ||
                  recording_to_run(&from->calls, &j.tags, most_events, &s->run, error)) &&
                 mark_sections(s, &j.rules, error);
    if (!valid)
        lmx_error_prepend(error, "lmx: ");
    judging_free(&j);
    return valid;
}

bool stored_run_is_stuck(const stored_run *s)
{
    for (size_t i = 0; i < s->verdict.lock_count; i++)
        if (finding_is_failure(&s->verdict.locks[i].findings[PROPERTY_SERVICE]))
            return true;
    return false;
}

static void withdraw_verdicts(stored_run *s)
{
    lmx_error_append(&s->unmatched, "\nThe program may just not have got so far.");
    for (size_t i = 0; i < s->verdict.lock_count; i++)
        for (int which = PROPERTY_EXCLUSION; which <= PROPERTY_CAPACITY; which++)
            if (s->run.locks.at[i].recorded && s->verdict.locks[i].findings[which].verdict)
                verdict_set_untested(&s->verdict, &s->verdict.locks[i].findings[which],
                                     "a pattern matched no line");
}

bool stored_run_open(stored_run *s, const char *path, const options *given, size_t most_events,
                     lmx_error *error)
{
    *s = (stored_run){{.title = path}};
    sources from = {{&s->run, most_events ? most_events : SIZE_MAX}};
    lmx_error late;
    bool valid = load_path(&from, path, error);
    if (!valid && s->run.log.events.count == RUN_MOST_EVENTS)
        lmx_error_append(error, "; --first N takes only the first N of each rank");
    if (!loader_finish(&from.traces, &late) && valid && !from.calls.ranks)
        valid = lmx_fail(error, "%s: %s", path, late.text);
    valid = valid && interpret(s, &from, given, most_events, error);
    calls_free(&from.calls);
    if (valid)
        verify_run(&s->run, &s->verdict);
    if (s->unmatched.text[0])
        lmx_error_prepend(&s->unmatched, "lmx: ");
    /* A hang or a crash explains why a line never came, and is the greater news. */
    if (valid && s->unmatched.text[0] && !stored_run_is_stuck(s) &&
        (!s->run.doubt || s->run.unordered)) {
        valid = lmx_fail(error, "%s", s->unmatched.text);
        verdict_free(&s->verdict);
    } else if (valid && s->unmatched.text[0]) {
        withdraw_verdicts(s);
    }
    if (!valid)
        run_free(&s->run);
    return valid;
}
