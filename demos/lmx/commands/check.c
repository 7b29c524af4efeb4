/* lmx check */
#include "commands/check_job.h"

#include "check/counterexample/counterexample.h"
#include "cli/output_file.h"
#include "cli/plugin.h"
#include "cli/source.h"
#include "cli/status.h"
#include "language/parse.h"
#include "language/write.h"
#include "launch/supervisor.h"
#include "mpi/transport/clock.h"
#include "sim/checked_step.h"
#include "sim/play.h"
#include "sim/workload.h"

#include <strings.h>
#include <unistd.h>

enum { USUAL_MEBIBYTES = 2048, USUAL_SECONDS = 600, MOST_ENTRIES = 1000, MOST_FAULTS = 1000 };
enum { MOST_PROCESSES = 256, MOST_STARTS = 1000000, USUAL_DELAY = 3 };

/* The time on the processor, so that a busy machine changes no verdict. */
static double seconds_now(void)
{
    return (double)lmx_read_clock(CLOCK_PROCESS_CPUTIME_ID) / LMX_SECOND;
}

static bool read_entries(const options *o, int size, int *entries, lmx_error *error)
{
    const char *text = option_text(o, "entries") ? option_text(o, "entries") : "1";
    int count = 0;
    for (char *end; *(text += strspn(text, ", ")); text = end, count++) {
        long number = strtol(text, &end, 10);
        if (strncasecmp(text, "unlimited", strlen("unlimited")) == 0) {
            number = UNLIMITED;
            end += strlen("unlimited");
        } else if (end == text || number < 0 || number > MOST_ENTRIES) {
            return lmx_fail(
                error, "--entries takes numbers from 0 to %d, as in 2 or 1,1,0, or \"unlimited\"",
                MOST_ENTRIES);
        }
        for (int rank = count; rank < size; rank++)
            entries[rank] = (int)number;
    }
    return count == 1 || count == size ||
           lmx_fail(error,
                    "--entries has %d numbers; give one, or one for each of the %d processes",
                    count, size);
}

static bool read_budget(check_job *job, lmx_error *error)
{
    job->most_memory = (size_t)USUAL_MEBIBYTES << 20;
    job->most_seconds = USUAL_SECONDS;
    return option_bytes(job->options, "max-memory", &job->most_memory, error) &&
           option_seconds(job->options, "max-time", &job->most_seconds, error);
}

/* A request's timestamp is its clock, whether or not the algorithm looks at that. */
static bool read_fairness(check_job *job, lmx_error *error)
{
    int wanted = -1;
    if (!option_choice(job->options, "fairness", (const char *[]){"no", "yes", NULL}, &wanted,
                       error))
        return false;
    job->algorithm = *job->scenario.spec.algorithm;
    job->scenario.spec.algorithm = &job->algorithm;
    if (wanted == 0)
        job->algorithm.traits &= ~(unsigned)LMX_PROMISES_ORDER;
    if (wanted == 1)
        job->algorithm.traits |= LMX_PROMISES_ORDER | LMX_STAMPS_REQUESTS;
    return wanted < 1 || job->algorithm.request || lmx_fail(error, "--fairness is for a lock");
}

static bool read_rules(check_job *job, lmx_error *error)
{
    const options *o = job->options;
    scenario *s = &job->scenario;
    int *entries = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    int64_t drops = 0, crashes = option_text(o, "recover") != NULL, skew = 0;
    const lmx_algorithm *algorithm = s->spec.algorithm;
    int64_t traitors = algorithm->traits & LMX_MAY_LIE && !s->lies && !option_text(o, "crashes") &&
                       !option_text(o, "drops");
    if (!algorithm->request && !algorithm->start)
        return lmx_fail(error, "%s promises nothing, so there is nothing to check",
                        algorithm->name);
    if (s->size > MOST_PROCESSES)
        return lmx_fail(error, "lmx check takes at most %d processes", MOST_PROCESSES);
    if (!read_entries(o, s->size, entries, error) || !read_budget(job, error) ||
        !option_number(o, "drops", 0, MOST_FAULTS, &drops, error) ||
        !option_number(o, "crashes", 0, MOST_FAULTS, &crashes, error) ||
        !option_number(o, "skew", 0, MOST_FAULTS, &skew, error) ||
        !option_number(o, "traitors", 0, s->size, &traitors, error) ||
        !option_number(o, "random", 1, INT32_MAX, &job->runs, error) ||
        !option_choice(o, "search", (const char *[]){"auto", "exact", "reduced", "full", NULL},
                       &job->way, error) ||
        !option_number(o, "seed", 0, INT64_MAX, &job->seed, error))
        return false;
    if (traitors && (s->lies || !(algorithm->traits & LMX_MAY_LIE)))
        return lmx_fail(error, "%s %s; leave out --traitors", s->lies ? s->origin : algorithm->name,
                        s->lies ? "names its own" : "has none");
    if (option_text(o, "recover") && !algorithm->recover)
        return lmx_fail(error, "in %s a crashed process stays down; leave out --recover",
                        algorithm->name);
    if (option_text(o, "cancels") && !algorithm->cancel && !(algorithm->traits & LMX_MAY_REFUSE))
        return lmx_fail(error, "%s can neither cancel nor refuse a request; leave out --cancels",
                        algorithm->name);
    if (option_text(o, "threads") && !(algorithm->traits & LMX_MANY_HOLDERS))
        return lmx_fail(error, "in %s a process holds one grant at a time; leave out --threads",
                        algorithm->name);
    if (scenario_family(s)->has_time && !s->timeout && !o->operands[0])
        s->timeout = USUAL_DELAY;
    bool has_clock = algorithm->traits & (LMX_READS_CLOCK | LMX_STAMPS_REQUESTS);
    job->model.size = s->size;
    job->model.rules = (model_rules){
        .scenario = s,
        .entries = entries,
        .unordered = option_text(o, "unordered"),
        .drops = (int)drops,
        .crashes = (int)crashes,
        .skew = has_clock ? (int)skew : 0,
        .traitors = (int)traitors,
        .recoveries = option_text(o, "recover"),
        .early_timeouts = option_text(o, "early-timeouts"),
        .cancels = option_text(o, "cancels"),
        .threads = option_text(o, "threads"),
        .sampling = job->runs,
    };
    if (model_is_unlimited(&job->model) && (job->runs || !algorithm->request))
        return lmx_fail(error, "--entries unlimited is for a lock, and without --random");
    return job->runs || model_initial_state_count(&job->model) <= MOST_STARTS ||
           lmx_fail(error,
                    "there are more than %d ways to choose the values and the lies; fix them in a "
                    "scenario, or try --random 10000",
                    MOST_STARTS);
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
    else if (job->seconds > job->most_seconds && !running_step.stop_at)
        job->ran_out = "--max-time";
    return !job->ran_out;
}

static void write_path(check_job *job, const path *taken)
{
    scenario steps;
    counterexample_build(&steps, &job->model, taken);
    scenario_write(&job->counterexample, &steps);
    job->counterexample_steps = taken->moves.count;
    counterexample_free(&steps);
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
            shown = found->verdict == VIOLATED ||
                    lmx_fail(error, "the counterexample does not fail when replayed");
            lmx_text_add(&job->explanation, shown ? found->text : "");
            verdict_free(&verdict);
        }
        run_free(&run);
    }
    scenario_free(&s);
    return shown;
}

/* The loop is written twice, so that a reader sees it repeat. */
static void write_starvation(check_job *job)
{
    search *found = &job->search;
    const char *name = job->scenario.names[found->starved];
    size_t count = found->witness.moves.count, start = count - found->loop, entries = 0;
    for (size_t i = start; i < count; i++) {
        entries += found->witness.moves.at[i].verb == DO_EXIT;
        LMX_PUSH(found->witness.moves, found->witness.moves.at[i]);
    }
    scenario steps;
    counterexample_build(&steps, &job->model, &found->witness);
    lmx_text *text = &job->counterexample;
    lmx_text_printf(text, "title A way to starve %s\n", name);
    scenario_write_setup(text, &steps);
    for (size_t i = 0; i < steps.steps.count; i++) {
        if (i == start)
            lmx_text_printf(text, "\nsay The loop starts here, and %s waits.", name);
        if (i == count)
            lmx_text_add(
                text,
                "\n\nsay All is as it was at the start of the loop, so it can go round again.");
        lmx_text_add(text, "\n");
        scenario_write_step(text, &steps, &steps.steps.at[i]);
    }
    lmx_text_printf(text,
                    "\n\nexpect waiting %s\nsay And so on for ever. Here the others stop asking, "
                    "so that the run ends.\n",
                    name);
    counterexample_free(&steps);
    job->counterexample_steps = start;
    lmx_text_printf(&job->explanation,
                    "%s waits for ever in a loop of %zu steps, in which every message is delivered "
                    "and others enter and leave %zu time%s",
                    name, found->loop, entries, lmx_plural(entries));
}

static void write_counterexample(check_job *job)
{
    static const char *const usual_words[PROPERTY_COUNT] = {[PROPERTY_EXCLUSION] = "overlap",
                                                            [PROPERTY_CAPACITY] = "overlap",
                                                            [PROPERTY_SERVICE] = "deadlock"};
    lmx_text *text = &job->counterexample;
    property which = job->search.gravest;
    lmx_error error;
    lmx_text_printf(text, "title A %sway to break %s\n",
                    job->runs             ? "random "
                    : job->search.reduced ? ""
                                          : "shortest ",
                    property_names[which]);
    write_path(job, &job->search.witness);
    /* "overlap" means capacity only for a semaphore, and exclusion for the rest. */
    const char *word =
        which == PROPERTY_CAPACITY && job->scenario.spec.algorithm->family != LMX_SEMAPHORE
            ? NULL
            : usual_words[which];
    lmx_text_add(text, which == PROPERTY_CONCURRENCY ? "settle\n" : "");
    size_t steps_end = text->count;
    lmx_text_printf(text, "\nexpect %s%s\n", word ? "" : "violation ",
                    word ? word : property_names[which]);
    if (replay(job, text, which, &error))
        return;
    /* One run cannot show that no timer would ever have let the waiter in. */
    if (which == PROPERTY_CONCURRENCY)
        text->at[text->count = steps_end] = '\0';
    lmx_text_add(&job->explanation, which == PROPERTY_CONCURRENCY
                                        ? "all who want in could be inside together, but some are "
                                          "kept waiting until another leaves"
                                        : error.text);
}

static int conclude(check_job *job)
{
    lmx_error error;
    check_report(job);
    if (job->output.path && job->counterexample.count &&
        !output_file_write(job->output.path, job->counterexample.at, &error))
        return refuse(&error);
    return job->search.broken || job->breaks_rules ? EXIT_VIOLATED
           : job->search.complete                  ? EXIT_HELD
                                                   : EXIT_INCOMPLETE;
}

/* `taken` leads to the step; NULL stands for the plain run. */
static int conclude_broken_rule(check_job *job, const path *taken)
{
    job->breaks_rules = true;
    job->search.broken = 0;
    job->search.complete = false;
    lmx_text_add(&job->counterexample, "title A way to make the algorithm break a rule\n");
    if (taken)
        write_path(job, taken);
    else
        scenario_write(&job->counterexample, &job->plain_run);
    return conclude(job);
}

/* Messages without end would only use up the budget, so one plain run looks for them first. */
static bool runs_to_an_end(check_job *job, lmx_error *error)
{
    world w;
    lmx_run run;
    bool endless = !world_simulate(&w, &job->plain_run, &run, error) && w.endless;
    world_close(&w);
    run_free(&run);
    return !endless;
}

static int check(void *argument)
{
    check_job *job = argument;
    lmx_error error;
    if (plugin_algorithm() && !runs_to_an_end(job, &error)) {
        print_error(&error);
        lmx_text_add(&job->explanation, error.text);
        return conclude_broken_rule(job, NULL);
    }
    model_open(&job->model, job->model.rules);
    job->search = (search){&job->model, tick, job};
    job->started = seconds_now();
    if (job->runs)
        search_randomly(&job->search, (size_t)job->runs, (uint64_t)job->seed);
    else
        search_all(&job->search, (search_way)job->way);
    job->seconds = seconds_now() - job->started;
    if (job->last_shown > 0)
        fputs("\r\033[K", stderr);
    if (plugin_algorithm() && !job->search.out_of_memory)
        steps_repeat_all(&job->model.steps);
    plugin_give_advice();
    if (job->search.loop)
        write_starvation(job);
    else if (job->search.broken)
        write_counterexample(job);
    int status = conclude(job);
    model_close(&job->model);
    return status;
}

static int report_fault(void *argument, const char *cause)
{
    check_job *job = argument;
    lmx_text_add(&job->explanation, cause);
    if (!job->search.searcher)
        return conclude_broken_rule(job, NULL);
    path taken = search_path_to_running_step(&job->search);
    int status = conclude_broken_rule(job, &taken);
    free(taken.moves.at);
    return status;
}

static int check_plugin(check_job *job)
{
    lmx_error error;
    lmx_text spec = {0};
    lmx_spec_format(&job->scenario.spec, &spec);
    bool made = scenario_generate(&job->plain_run, (scenario_overrides){spec.at},
                                  job->scenario.size, 1, 1, &error);
    lmx_text_free(&spec);
    job->plain_run.jitter = 0; /* no scenario line could repeat it */
    /* Only a full search can retrace its way to a handler that breaks a rule. */
    int status = !made ? refuse_usage(&error)
                 : job->way == SEARCH_FULL || job->runs || !search_can_reduce(&job->model)
                     ? SUPERVISED_FAULT
                     : supervise(check, NULL, job);
    if (status == SUPERVISED_FAULT) {
        job->way = SEARCH_FULL;
        status = supervise(check, report_fault, job);
    }
    scenario_free(&job->plain_run);
    return status;
}

static int run_check(const options *o)
{
    check_job job = {.options = o, .seed = 1};
    lmx_error error;
    if (!output_choose_look(&job.output, o, &error) ||
        !option_choice(o, "format", (const char *[]){"text", "jsonl", NULL}, &job.as_json,
                       &error) ||
        !output_suits_scenario(job.output.path, &error))
        return refuse_usage(&error);
    int status = !source_setup(o, &job.scenario, &error)                     ? refuse(&error)
                 : !read_fairness(&job, &error) || !read_rules(&job, &error) ? refuse_usage(&error)
                 : plugin_algorithm()                                        ? check_plugin(&job)
                                                                             : check(&job);
    free(job.search.witness.moves.at);
    lmx_text_free(&job.counterexample);
    lmx_text_free(&job.explanation);
    scenario_free(&job.scenario);
    return status;
}

static const option own_options[] = {
    {"entries", "E|E0,E1,...",
     "how often each process may ask or send work; unlimited finds starvation (default: 1)"},
    {"fairness", "yes|no", "whether to ask for timestamp order (default: if it is promised)",
     .implied = "yes"},
    {"unordered", NULL, "messages may overtake each other"},
    {"cancels", NULL, "a waiter may give up, or ask only to try"},
    {"threads", NULL, "a process that is inside may ask for more, as its threads would"},
    {"drops", "K", "up to K messages are lost"},
    {"crashes", "K", "up to K processes crash, also partway through sending"},
    {"recover", NULL, "every crashed process comes back"},
    {"traitors", "K", "up to K lie, where any can (default: 1, if no other fault is given)"},
    {"early-timeouts", NULL, "a timer may run out while its answer is still on the way"},
    {"skew", "TICKS", "a clock may jump so far ahead before a request", .implied = "10"},
    {"random", "RUNS", "random schedules only"},
    {"seed", "S", "chooses those (default: 1)"},
    {"search", "WAY", "auto, exact (with real timestamps), reduced (no shortest failure) or full"},
    {"max-memory", "SIZE", "such as 500M (default: 2G)"},
    {"max-time", "SECONDS", "(default: 600)"},
    {"format", "FORMAT", "text or jsonl"},
    {"output", "FILE", "save the failing scenario there", 'o'},
    {0},
};

const command check_command = {
    .name = "check",
    .operands = "SCENARIO",
    .purpose = "try every schedule, and show a shortest failure",
    .about =
        "Of a scenario it takes the set-up lines. Without one, give --algorithm and --processes.",
    .options = {setup_options, own_options, look_options},
    .run = run_check,
    .most_operands = 1,
};
