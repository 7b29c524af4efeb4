/* lmx check */
#include "check_job.h"

#include "lmx.h"
#include "mpi/engine.h"
#include "plugin.h"
#include "sim/watch.h"
#include "sim/world.h"
#include "source.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

enum { USUAL_MEBIBYTES = 2048, USUAL_SECONDS = 600, MOST_ENTRIES = 1000, MOST_FAULTS = 1000 };
enum { MOST_PROCESSES = 256, MOST_ROOTS = 1000000 };

static double seconds_now(void)
{
    return (double)lmx_now() / LMX_SECOND;
}

static bool read_entries(const options *o, int size, int *entries, lmx_error *error)
{
    const char *text = o->values[OPTION_ENTRIES] ? o->values[OPTION_ENTRIES] : "1";
    int count = 0;
    for (char *end; *(text += strspn(text, ", ")); text = end, count++) {
        long number = strtol(text, &end, 10);
        if (end == text || number < 0 || number > MOST_ENTRIES)
            return lmx_fail(error, "--entries takes numbers from 0 to %d, as in 2 or 1,1,0",
                            MOST_ENTRIES);
        for (int rank = count; rank < size; rank++)
            entries[rank] = (int)number;
    }
    return count == 1 || count == size ||
           lmx_fail(error,
                    "--entries has %d numbers; give one, or one for each of the %d processes",
                    count, size);
}

/* A number, and perhaps one of the letters in `units`. */
static bool read_amount(const char *text, const char *units, const double *scales, double *amount)
{
    if (!text)
        return true;
    char *end;
    *amount = strtod(text, &end);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : units;
    if (!unit ||
        (*end && end[1] && strcasecmp(end + 1, "b") != 0 && strcasecmp(end + 1, "ib") != 0))
        return false;
    *amount *= scales[unit - units];
    return *amount > 0 && *amount < 1e15;
}

static bool read_budget(check_job *job, lmx_error *error)
{
    static const double bytes[] = {1 << 20, 1 << 10, 1 << 30}, seconds[] = {1, 60, 3600};
    double memory = USUAL_MEBIBYTES * bytes[0];
    job->most_seconds = USUAL_SECONDS;
    if (!read_amount(job->options->values[OPTION_MAX_MEMORY], "mkg", bytes, &memory))
        return lmx_fail(error, "--max-memory takes a size, such as 500M or 4G");
    job->most_memory = (size_t)memory;
    return read_amount(job->options->values[OPTION_MAX_TIME], "smh", seconds, &job->most_seconds) ||
           lmx_fail(error, "--max-time takes a time, such as 30 (seconds) or 10m");
}

static bool read_rules(check_job *job, model_rules *rules, int64_t *seed, lmx_error *error)
{
    const options *o = job->options;
    scenario *s = &job->scenario;
    int *entries = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    int64_t drops = 0, crashes = o->values[OPTION_RECOVER] != NULL, skew = 0;
    const lmx_algorithm *algorithm = s->spec.algorithm;
    int64_t traitors = algorithm->traits & LMX_MAY_LIE && !s->lies && !o->values[OPTION_CRASHES] &&
                       !o->values[OPTION_DROPS];
    if (!algorithm->request && !algorithm->start)
        return lmx_fail(error, "%s promises nothing, so there is nothing to check",
                        algorithm->name);
    if (s->size > MOST_PROCESSES)
        return lmx_fail(error, "lmx check takes at most %d processes", MOST_PROCESSES);
    if (!read_entries(o, s->size, entries, error) || !read_budget(job, error) ||
        !option_number(o, OPTION_DROPS, 0, MOST_FAULTS, &drops, error) ||
        !option_number(o, OPTION_CRASHES, 0, MOST_FAULTS, &crashes, error) ||
        !option_number(o, OPTION_SKEW, 0, MOST_FAULTS, &skew, error) ||
        !option_number(o, OPTION_TRAITORS, 0, s->size, &traitors, error) ||
        !option_number(o, OPTION_RANDOM, 1, INT32_MAX, &job->runs, error) ||
        !option_number(o, OPTION_SEED, 0, INT64_MAX, seed, error))
        return false;
    if (traitors && (s->lies || !(algorithm->traits & LMX_MAY_LIE)))
        return lmx_fail(error, "%s %s; leave out --traitors", s->lies ? s->origin : algorithm->name,
                        s->lies ? "names its own" : "has none");
    if (o->values[OPTION_RECOVER] && !algorithm->recover)
        return lmx_fail(error, "in %s a crashed process stays down; leave out --recover",
                        algorithm->name);
    bool has_clock = algorithm->traits & (LMX_READS_CLOCK | LMX_STAMPS_REQUESTS);
    *rules = (model_rules){
        .scenario = s,
        .entries = entries,
        .unordered = o->values[OPTION_UNORDERED],
        .drops = (int)drops,
        .crashes = (int)crashes,
        .skew = has_clock ? (int)skew : 0,
        .traitors = (int)traitors,
        .recoveries = o->values[OPTION_RECOVER],
        .early_timeouts = o->values[OPTION_EARLY_TIMEOUTS],
        .sampling = job->runs,
    };
    return job->runs || model_root_count(&(model){*rules, s->size}) <= MOST_ROOTS ||
           lmx_fail(error,
                    "there are more than %d ways to choose the values and the lies; fix them in a "
                    "scenario, or try --random 10000",
                    MOST_ROOTS);
}

static bool tick(const search_progress *progress, void *argument)
{
    check_job *job = argument;
    job->seconds = seconds_now() - job->started;
    if (job->seconds - job->last_shown > 0.25 && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%zu %s, %zu steps, %zu MB, %.0f s\033[K",
                job->runs ? progress->runs : progress->states, job->runs ? "runs" : "states",
                progress->steps, progress->memory >> 20, job->seconds);
        job->last_shown = job->seconds;
    }
    /* A table that grows needs its old and new slots at once. */
    if (progress->memory + progress->memory / 2 > job->most_memory)
        job->ran_out = "--max-memory";
    else if (job->seconds > job->most_seconds)
        job->ran_out = "--max-time";
    return !job->ran_out;
}

static void tell_history(const path *so_far, void *argument)
{
    check_job *job = argument;
    lmx_text text = {0};
    witness_write(&text, &job->model, so_far);
    fprintf(stderr, "That step follows this scenario:\n\n%s", text.at);
    lmx_text_free(&text);
}

/* The verifier's words for a property of a scenario's run. Fails if the property held. */
static bool replay(check_job *job, const lmx_text *text, property which, lmx_error *error)
{
    scenario s;
    world w;
    lmx_run run;
    bool shown = scenario_parse(&s, "the counterexample", text->at, text->count,
                                (scenario_overrides){0}, error);
    if (shown) {
        shown = world_simulate(&w, &s, &run, error);
        world_close(&w);
        if (shown) {
            run_verdict verdict;
            verify_run(&run, &verdict);
            const finding *found = &verdict.locks[0].findings[which];
            shown = found->violated ||
                    lmx_fail(error, "the counterexample does not fail when replayed");
            lmx_text_add(&job->explanation, shown ? found->text : "");
            verdict_free(&verdict);
        }
        run_free(&run);
    }
    scenario_free(&s);
    return shown;
}

static void write_counterexample(check_job *job)
{
    static const char *const usual_words[PROPERTY_COUNT] = {[PROPERTY_EXCLUSION] = "overlap",
                                                            [PROPERTY_CAPACITY] = "overlap",
                                                            [PROPERTY_SERVICE] = "deadlock"};
    lmx_text *text = &job->counterexample;
    property which = job->search.gravest;
    lmx_error error;
    lmx_text_printf(text, "title A %s way to break %s\n", job->runs ? "random" : "shortest",
                    property_names[which]);
    job->counterexample_steps = witness_write(text, &job->model, &job->search.witness);
    lmx_text_printf(text, "\nexpect %s%s\n", usual_words[which] ? "" : "violation ",
                    usual_words[which] ? usual_words[which] : property_names[which]);
    if (!replay(job, text, which, &error))
        lmx_text_add(&job->explanation, error.text);
}

static bool save_counterexample(const check_job *job, lmx_error *error)
{
    output_file file;
    if (!job->output.path || !job->counterexample.count)
        return true;
    if (!output_file_open(&file, job->output.path, error))
        return false;
    fputs(job->counterexample.at, file.stream);
    return output_file_close(&file, true, error);
}

/* Messages without end would only use up the budget, so one plain run looks for them first. */
static bool runs_to_an_end(const check_job *job, lmx_error *error)
{
    scenario s;
    world w;
    lmx_run run;
    lmx_text spec = {0};
    lmx_spec_format(&job->scenario.spec, &spec);
    bool endless = false;
    if (scenario_generate(&s, (scenario_overrides){spec.at}, job->scenario.size, 1, 1, error)) {
        endless = !world_simulate(&w, &s, &run, error) && w.endless;
        world_close(&w);
        run_free(&run);
    }
    scenario_free(&s);
    lmx_text_free(&spec);
    return !endless;
}

static int check(check_job *job, model_rules rules, uint64_t seed)
{
    lmx_error error;
    if (plugin_algorithm() && !runs_to_an_end(job, &error)) {
        refuse(&error);
        return EXIT_VIOLATED;
    }
    model_open(&job->model, rules);
    job->search = (search){&job->model, tick, tell_history, job};
    job->started = seconds_now();
    if (job->runs)
        search_randomly(&job->search, (size_t)job->runs, seed);
    else
        search_exhaustively(&job->search);
    job->seconds = seconds_now() - job->started;
    if (job->last_shown > 0)
        fputs("\r\033[K", stderr);
    if (plugin_algorithm())
        steps_repeat_all(&job->model.steps);
    if (job->search.broken)
        write_counterexample(job);
    check_report(job);
    model_close(&job->model);
    if (!save_counterexample(job, &error))
        return refuse(&error);
    return job->search.broken ? EXIT_VIOLATED : job->search.complete ? EXIT_HELD : EXIT_INCOMPLETE;
}

int command_check(const options *o)
{
    check_job job = {.options = o};
    model_rules rules;
    int64_t seed = 1;
    lmx_error error;
    bool ready = output_choose(&job.output, o, &error) && source_setup(o, &job.scenario, &error);
    if (ready && !read_rules(&job, &rules, &seed, &error)) {
        lmx_error_prepend(&error, "lmx: ");
        ready = false;
    }
    if (ready && o->values[OPTION_FORMAT] && job.output.format > FORMAT_JSONL)
        ready = lmx_fail(&error, "lmx: a check's --format is text or jsonl");
    int status = ready ? check(&job, rules, (uint64_t)seed) : refuse(&error);
    free(job.search.witness.moves.at);
    lmx_text_free(&job.counterexample);
    lmx_text_free(&job.explanation);
    scenario_free(&job.scenario);
    return status;
}
