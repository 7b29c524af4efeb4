#include "exploring/trial.h"

#include "cli/output_file.h"
#include "trace/folder.h"

bool trial_open(trial *t)
{
    if (!explorer_open(&t->explorer, t->program, t->size, t->input, &t->error))
        return false;
    trial_plan(t)->size = t->size;
    return true;
}

static void summarise(trial *t, const stored_run *s)
{
    t->failures = (unsigned)s->run.is_stuck << PROPERTY_COUNT | (unsigned)(s->run.failure != NULL)
                                                                    << (PROPERTY_COUNT + 1);
    t->fewest_entries = 0;
    for (const lock_verdict *lock = s->verdict.locks;
         lock < s->verdict.locks + s->verdict.lock_count; lock++)
        for (int which = 0; which < PROPERTY_COUNT; which++)
            t->failures |= (unsigned)finding_is_failure(&lock->findings[which]) << which;
    for (size_t i = 0; i < s->verdict.expectations.count; i++)
        t->failures |= (unsigned)(s->verdict.expectations.at[i].result == EXPECTATION_FAILED)
                       << (PROPERTY_COUNT + 2);
    size_t entries[EXPLORE_MOST_RANKS] = {0};
    t->has_late_entry = false;
    for (size_t i = 0; i < s->run.log.events.count; i++) {
        if (s->run.log.events.at[i].kind != LMX_EVENT_ENTER)
            continue;
        entries[s->run.log.events.at[i].rank]++;
        t->has_late_entry = i > s->run.log.events.count / 3 * 2;
    }
    for (int rank = 0; rank < t->size; rank++)
        if (entries[rank] && (!t->fewest_entries || entries[rank] < t->fewest_entries))
            t->fewest_entries = entries[rank];
}

static trial_result run_once(trial *t)
{
    job_recording recording = {0};
    stored_run s = {0};
    if (!explorer_run(&t->explorer, t->meanwhile, &t->error))
        return TRIAL_BROKEN;
    bool valid = true;
    for (int rank = 0; valid && rank < t->size; rank++) {
        size_t bytes = trial_outcome(t)->tape_bytes[rank];
        valid =
            recording_add_copy(&recording, t->explorer.shared->tapes[rank],
                               bytes < EXPLORE_TAPE_BYTES ? bytes : EXPLORE_TAPE_BYTES, &t->error);
    }
    valid = valid && stored_run_judge(&s, &recording, &t->judging, 0, &t->error);
    recording_free(&recording);
    if (!valid)
        return s.unmatched.text[0] ? TRIAL_UNMATCHED : TRIAL_REFUSED;
    summarise(t, &s);
    trial_result result = verdict_has_failure(&s.verdict) ? TRIAL_FAILED
                          : s.is_only_unmatched           ? TRIAL_UNMATCHED
                          : s.verdict.doubt               ? TRIAL_DOUBTFUL
                                                          : TRIAL_PASSED;
    verdict_free(&s.verdict);
    run_free(&s.run);
    return result;
}

/* A short run cannot tell whether the entries have stopped for good, or whether an election is
 * over. */
static bool was_too_short(const trial *t, trial_result result)
{
    unsigned of_election = 1U << PROPERTY_AGREEMENT | 1U << PROPERTY_VALIDITY;
    return trial_outcome(t)->was_stopped && trial_plan(t)->event_limit &&
           trial_plan(t)->event_limit < TRIAL_LONG_RUN &&
           (result == TRIAL_DOUBTFUL || result == TRIAL_UNMATCHED ||
            (result == TRIAL_FAILED && !(t->failures & ~of_election)) ||
            (result == TRIAL_PASSED && !t->has_late_entry && judging_has_requests(&t->judging)));
}

trial_result trial_run(trial *t)
{
    int64_t usual_limit = trial_plan(t)->event_limit;
    trial_result result = run_once(t);
    if (was_too_short(t, result)) {
        trial_plan(t)->event_limit = TRIAL_LONG_RUN;
        result = run_once(t);
    }
    /* Nor can a short silence tell a hang from a rest. */
    if (result == TRIAL_DOUBTFUL && trial_outcome(t)->only_printed && !trial_plan(t)->should_end) {
        trial_plan(t)->event_limit = trial_outcome(t)->habits.events + TRIAL_LONG_RUN;
        result = run_once(t);
    }
    /* A pause that was measured in real time may be due to the machine, so the failure must come
     * twice. */
    if (result == TRIAL_FAILED && trial_outcome(t)->has_timed_work)
        result = run_once(t);
    t->event_limit = trial_plan(t)->event_limit;
    trial_plan(t)->event_limit = usual_limit;
    return result;
}

trial_result trial_show(trial *t, bool shows_output)
{
    int64_t usual_limit = trial_plan(t)->event_limit;
    trial_plan(t)->event_limit = t->event_limit;
    trial_plan(t)->shows_output = shows_output;
    trial_plan(t)->notes_sites = true;
    trial_result result = run_once(t);
    trial_plan(t)->shows_output = trial_plan(t)->notes_sites = false;
    trial_plan(t)->event_limit = usual_limit;
    return result;
}

bool trial_save(const trial *t, const char *folder, const char *stored_options, lmx_error *error)
{
    size_t length = strlen(stored_options);
    tape_row head = {TAPE_OPTIONS, length & 0xffffff, .time = EXPLORE_EPOCH};
    lmx_text path = {0};
    bool saved = lmx_trace_folder_clear(folder, error);
    if (!saved)
        lmx_error_prepend(error, "lmx: cannot record into %.400s: ", folder);
    for (int rank = 0; saved && rank < t->size; rank++) {
        output_file file;
        lmx_text_clear(&path);
        lmx_text_printf(&path, "%s/rank-%d" TAPE_SUFFIX, folder, rank);
        if (!(saved = output_file_create(&file, path.at, error)))
            break;
        fwrite(t->explorer.shared->tapes[rank], 1, trial_outcome(t)->tape_bytes[rank], file.stream);
        fwrite(&head, sizeof head, 1, file.stream);
        fputs(stored_options, file.stream);
        fwrite((char[8]){0}, 1, tape_row_size(length) - sizeof head - length, file.stream);
        saved = output_file_close(&file, true, error);
    }
    lmx_text_free(&path);
    return saved;
}
