#include "cli/stored_run.h"

#include "cli/output_file.h"
#include "cli/sites.h"
#include "recording/sections.h"
#include "recording/shapes.h"
#include "trace/folder.h"
#include "trace/load.h"

#include <dirent.h>
#include <errno.h>

typedef struct {
    run_loader traces;
    job_recording recording;
} sources;

static bool load_file(sources *from, const char *path, bool is_tape, lmx_error *error)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!in)
        return lmx_fail(error, "%s: %s", path, strerror(errno));
    output_file_protect(path);
    bool loaded = is_tape ? recording_add(&from->recording, in, path, error)
                          : loader_add(&from->traces, in, path, error);
    fclose(in);
    return loaded &&
           (!from->recording.ranks || !from->traces.files ||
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
                         lmx_is_tape_name(strrchr(path, '/') ? strrchr(path, '/') + 1 : path),
                         error);
    bool loaded = count || lmx_fail(error,
                                    "%s: there is no trace here; run the program with \"lmx "
                                    "record\", or with LMX_TRACE set to this folder",
                                    path);
    for (int i = 0; i < count; i++) {
        lmx_text file = {0};
        lmx_text_printf(&file, "%s/%s", path, entries[i]->d_name);
        loaded = loaded && load_file(from, file.at, lmx_is_tape_name(entries[i]->d_name), error);
        lmx_text_free(&file);
        free(entries[i]);
    }
    free(entries);
    return loaded;
}

static bool mark_lock(stored_run *s, const section_rules *rules, lmx_error *error)
{
    section_lines found = {0};
    bool valid = rules_read_lines(rules, &s->run, &found, error);
    s->is_surely_wrong |= rules_are_surely_wrong(rules, &s->run, &found);
    s->lacks_leave |= rules->patterns[SAYS_LEAVE].source && !found.matched[SAYS_LEAVE];
    valid = valid && sections_mark(&s->run, rules, &found, error);
    if (valid && !s->unmatched.text[0])
        rules_all_matched(rules, &s->run, &found, &s->unmatched);
    section_lines_free(&found);
    return valid;
}

static bool any_matches(const judging *j, const char *text)
{
    bool matches = pattern_matches(&j->election.announces, text, NULL) ||
                   pattern_matches(&j->election.dies, text, NULL);
    for (int i = 0; i < j->given.rules.lock_count; i++)
        for (int kind = 0; kind < LINE_KINDS; kind++)
            matches |= pattern_matches(&j->locks[i].patterns[kind], text, NULL);
    return matches;
}

static bool mark_lines(stored_run *s, judging *j, const lmx_text *unread, lmx_error *error)
{
    if (!rulebook_is_given(&j->given.rules))
        return true;
    /* With one line missed, the others would show a fault that is not there. */
    for (size_t i = 0; i < unread->count; i += strlen(unread->at + i) + 1) {
        if (any_matches(j, unread->at + i)) {
            s->run.doubt = "a pattern matches in a line that is too long, past the 4,096 bytes "
                           "that lmx reads, so the lines are not judged";
            return true;
        }
    }
    bool valid = sections_prepare(&s->run, error) && judging_fit(j, &s->run, error);
    for (int i = 0; valid && i < j->given.rules.lock_count; i++)
        valid = mark_lock(s, &j->locks[i], error);
    if (valid && j->election.announces.source && !announcements_mark(&s->run, &j->election) &&
        !s->unmatched.text[0]) {
        lmx_error_set(&s->unmatched, "election \"%.100s\" matched no line",
                      j->election.announces.source);
        shapes_tell(&s->run, WITH_NO_OFFER, &s->unmatched);
    }
    return valid;
}

bool stored_run_is_stuck(const stored_run *s)
{
    for (size_t i = 0; s->verdict.is_settled && i < s->verdict.lock_count; i++)
        if (finding_is_failure(&s->verdict.locks[i].findings[PROPERTY_SERVICE]))
            return true;
    return false;
}

static bool stands_anyway(const stored_run *s, const finding *found)
{
    bool stands = found->verdict == VIOLATED;
    for (int i = 0; s->lacks_leave && i < found->witnesses.count; i++)
        stands &= !run_prints_after(&s->run, found->witnesses.ranks[i]);
    return stands;
}

/* A pattern has matched nothing. Returns whether the run can be judged in spite of that. */
static bool withdraw_verdicts(stored_run *s)
{
    bool stands = false, explained = (s->run.interrupted && !s->is_surely_wrong) ||
                                     (s->run.doubt && !s->run.unordered);
    for (size_t i = 0; i < s->verdict.lock_count; i++)
        for (int which = PROPERTY_EXCLUSION; which <= PROPERTY_CAPACITY; which++)
            stands |= stands_anyway(s, &s->verdict.locks[i].findings[which]);
    s->is_only_unmatched = !s->run.doubt;
    /* The doubt goes into the run itself, so that an export keeps it. */
    s->run.doubt = s->run.doubt ? s->run.doubt : "a pattern matched no line";
    s->run.unordered |= !stands;
    verdict_free(&s->verdict);
    verify_run(&s->run, &s->verdict);
    if (explained)
        lmx_error_append(&s->unmatched, "\nThe program may just not have got so far.");
    return explained || verdict_has_failure(&s->verdict);
}

bool stored_run_judge(stored_run *s, job_recording *recording, judging *j, size_t most_events,
                      lmx_error *error)
{
    bool valid =
        (!recording->ranks || recording_to_run(recording, &j->tags, most_events, &s->run, error)) &&
        mark_lines(s, j, &recording->unread, error);
    if (valid)
        verify_run(&s->run, &s->verdict);
    else
        lmx_error_prepend(error, "lmx: ");
    if (s->unmatched.text[0])
        lmx_error_prepend(&s->unmatched, "lmx: ");
    if (valid && s->unmatched.text[0] && !withdraw_verdicts(s)) {
        valid = lmx_fail(error, "%s", s->unmatched.text);
        verdict_free(&s->verdict);
    }
    if (!valid)
        run_free(&s->run);
    return valid;
}

bool stored_run_open(stored_run *s, const char *path, const options *given, size_t most_events,
                     lmx_error *error)
{
    *s = (stored_run){{.title = path}};
    sources from = {{&s->run, most_events ? most_events : SIZE_MAX}};
    judging j = {0};
    lmx_error late;
    bool valid = load_path(&from, path, error);
    if (!valid && s->run.log.events.count == RUN_MOST_EVENTS)
        lmx_error_append(error, "; --first N takes only the first N of each rank");
    if (!loader_finish(&from.traces, &late) && valid && !from.recording.ranks)
        valid = lmx_fail(error, "%s: %s", path, late.text);
    const json *stored = recording_options(&from.recording);
    if (json_string(stored, "program"))
        s->run.title = lmx_arena_string(&s->run.log.strings, json_string(stored, "program"));
    if (valid && !(valid = judging_choose(&j, given, stored, error)))
        lmx_error_prepend(error, "lmx: ");
    if (!valid)
        run_free(&s->run);
    if (valid && from.recording.ranks) {
        sites_resolve(&from.recording, &s->run);
        s->sites =
            lmx_arena_allocate(&s->run.log.strings, (size_t)from.recording.size, sizeof *s->sites);
        for (int rank = 0; rank < from.recording.size; rank++) {
            const rank_recording *own = &from.recording.ranks[rank];
            s->sites[rank] =
                (struct site_list){lmx_arena_duplicate(&s->run.log.strings, own->sites.at,
                                                       own->sites.count, sizeof(lmx_site *)),
                                   own->sites.count};
        }
    }
    valid = valid && stored_run_judge(s, &from.recording, &j, most_events, error);
    judging_free(&j);
    recording_free(&from.recording);
    return valid;
}
