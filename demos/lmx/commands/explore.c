/* lmx explore */
#include "cli/output_file.h"
#include "cli/status.h"
#include "exploring/campaign.h"
#include "exploring/needs.h"
#include "formats/output.h"
#include "launch/child.h"
#include "launch/launcher.h"
#include "launch/preload.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define USUAL_TIME (10 * LMX_SECOND)
#define LONGEST_VIRTUAL 1e9

enum { MOST_RUNS = 1000000000, LARGEST_INPUT = 64 << 20 };

typedef struct {
    const options *o;
    const char *folder;
    double seconds, longest_delay;
    output how;
    FILE *input;
    trial trial;
    campaign campaign;
} job;

static const option own_options[] = {
    {"processes", "N", "run so many ranks", 'n'},
    {"output", "FOLDER", "keep the run that fails there, or else one that passes (default: trace)",
     'o'},
    {"runs", "R", "try so many schedules (default: what fits in 10 s)"},
    {"seed", "S", "of the first run (default: 1)"},
    {"time", "SECONDS", "of virtual time, for a program that never ends"},
    {"max-delay", "SECONDS", "no message takes longer"},
    {"no-buffering", NULL, "every standard send waits for its receive"},
    {"quiet", NULL, "do not show what the program prints in that run"},
    {"gdb", NULL, "stop in gdb where the run fails"},
    {0},
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number)
{
    interrupted = true;
}

static bool goes_on(explorer *e)
{
    return !interrupted;
}

static bool choose(job *j, const options *o, lmx_error *error)
{
    int64_t size = 0;
    campaign *c = &j->campaign;
    *j = (job){o, option_text(o, "output") ? option_text(o, "output") : "trace"};
    *c = (campaign){1, MOST_RUNS, option_text(o, "runs") ? LMX_NEVER : lmx_now() + USUAL_TIME,
                    explorer_cores()};
    if (!judging_check_program(o, j->folder, error) ||
        !judging_choose(&j->trial.judging, o, NULL, error) ||
        !option_number(o, "processes", 1, EXPLORE_MOST_RANKS, &size, error) ||
        !option_number(o, "runs", 1, MOST_RUNS, &c->most_runs, error) ||
        !option_number(o, "seed", 0, INT32_MAX, &c->first_seed, error) ||
        !option_seconds(o, "time", &j->seconds, error) ||
        !option_seconds(o, "max-delay", &j->longest_delay, error) ||
        !output_choose_verdict(&j->how, o, error))
        return false;
    if (j->seconds > LONGEST_VIRTUAL || j->longest_delay > LONGEST_VIRTUAL / 1000)
        return lmx_fail(error, "--time is at most %g s, and --max-delay %g s", LONGEST_VIRTUAL,
                        LONGEST_VIRTUAL / 1000);
    if (launcher_present())
        return lmx_fail(error, "leave out %s: lmx explore runs all the ranks itself",
                        launcher_name());
    if (!size)
        return lmx_fail(error, "say how many ranks to run, as in: lmx explore -n 4 -- %.200s",
                        o->operands[0]);
    j->trial.program = o->operands;
    j->trial.size = (int)size;
    j->trial.meanwhile = goes_on;
    return preload_is_possible(PRELOAD_EXPLORER, o->operands[0], error);
}

/* ---- Searching ---- */

static void show_progress(int64_t runs)
{
    static lmx_nanoseconds next;
    bool on_terminal = isatty(STDERR_FILENO);
    lmx_nanoseconds now = lmx_now(), period = on_terminal ? LMX_SECOND / 5 : 3 * LMX_SECOND;
    if (next && now >= next)
        fprintf(stderr, "%slmx: %lld runs have passed%s", on_terminal ? "\r" : "", (long long)runs,
                on_terminal ? "" : "\n");
    next = !next || now >= next ? now + period : next;
}

/* This comes before the search, so that it is seen even if lmx is stopped for taking too long. */
static void show_slow_loop(const char *place)
{
    lmx_error note;
    lmx_error_set(&note,
                  "lmx: the loop at %.127s makes each run slow. If it is a busy wait, put a short "
                  "sleep in it",
                  place);
    print_error(&note);
}

/* Reads standard input. That is done only once the program has tried to read it, since a pipe may
 * never end. */
static bool read_input(job *j, lmx_error *error)
{
    char bytes[BUFSIZ];
    size_t total = 0;
    if (isatty(STDIN_FILENO))
        fputs("lmx: the program reads its input. Type all of it now, and end with Ctrl-D.\n",
              stderr);
    rewind(j->input);
    for (size_t count; total <= LARGEST_INPUT && (count = fread(bytes, 1, sizeof bytes, stdin));
         total += count)
        fwrite(bytes, 1, count, j->input);
    j->campaign.has_input = true;
    if (total > LARGEST_INPUT)
        return lmx_fail(error, "standard input has more than %d MiB, which is the limit",
                        LARGEST_INPUT >> 20);
    return (!interrupted && fflush(j->input) == 0 &&
            ftruncate(fileno(j->input), (off_t)total) == 0) ||
           lmx_fail(error, "cannot keep the input: %s", strerror(errno));
}

static bool start(job *j)
{
    if (!(j->input = tmpfile()) || fputc('\n', j->input) == EOF || fflush(j->input) != 0)
        return lmx_fail(&j->trial.error, "cannot make a temporary file: %s", strerror(errno));
    j->trial.input = fileno(j->input);
    explorer_keep_to_core(0);
    return trial_open(&j->trial);
}

/* False for bad input. A fault of the machine is not the user's, and only leaves it incomplete. */
static bool search(job *j, lmx_error *error)
{
    trial *t = &j->trial;
    campaign *c = &j->campaign;
    if (!start(j)) {
        c->result = TRIAL_BROKEN;
        return true;
    }
    trial_plan(t)->time_limit = lmx_duration(j->seconds);
    trial_plan(t)->longest_delay = lmx_duration(j->longest_delay);
    trial_plan(t)->has_no_buffering = option_text(j->o, "no-buffering");
    c->show_progress = show_progress;
    c->show_slow_loop = show_slow_loop;
    campaign_run(c, t);
    if (!c->seed && c->result != TRIAL_BROKEN && trial_outcome(t)->has_read_input) {
        lmx_nanoseconds before = lmx_now();
        if (!read_input(j, error))
            return false;
        c->deadline += c->deadline == LMX_NEVER ? 0 : lmx_now() - before;
        campaign_run(c, t);
    }
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    return true;
}

/* ---- Telling ---- */

static void tell_replay(const job *j, lmx_text *text)
{
    lmx_text_add(text, j->o->argv[0]);
    lmx_text_add(text, " explore");
    for (int i = 0; i < j->o->count; i++) {
        const option *known = j->o->known[i];
        if (!j->o->values[i] ||
            lmx_choice_index(known->name, (const char *[]){"seed", "runs", "gdb", "quiet", NULL}) >=
                0)
            continue;
        lmx_text_printf(text, known->letter ? " -%.1s" : " --%s",
                        known->letter ? &known->letter : known->name);
        if (known->value) {
            lmx_text_add(text, known->implied ? "=" : " ");
            launcher_add_word(text, j->o->values[i]);
        }
    }
    lmx_text_printf(text, " --seed %lld --runs 1 --", (long long)j->campaign.seed);
    for (const char *const *word = j->o->operands; *word; word++) {
        lmx_text_add(text, " ");
        launcher_add_word(text, *word);
    }
}

static void tell_failure(const job *j, const stored_run *s, bool has_failed, lmx_text *text)
{
    if (has_failed) {
        needs_tell(text, s, trial_outcome(&j->trial));
        lmx_text_add(text, "\n\n");
    }
    lmx_text_printf(text, "That was the run with seed %lld. To replay it%s:\n  ",
                    (long long)j->campaign.seed,
                    j->campaign.has_input ? ", with the same input" : "");
    tell_replay(j, text);
    lmx_text_add(text, has_failed
                           ? "\nTo stop in gdb where it fails, add --gdb before the \"--\".\n"
                           : "\n");
}

static void tell_pass(const job *j, bool needs_buffering, lmx_text *text)
{
    const campaign *c = &j->campaign;
    lmx_text_printf(text,
                    "No failure in %lld run%s, with %lld different schedule%s. That is no proof: a "
                    "rarer one may still fail.\n",
                    (long long)c->runs, lmx_plural((size_t)c->runs), (long long)c->schedules,
                    lmx_plural((size_t)c->schedules));
    if (c->unmatched)
        lmx_text_printf(text,
                        "In %lld of them a pattern matched no line, so those checked nothing.\n",
                        (long long)c->unmatched);
    if (c->is_endless)
        lmx_text_printf(text,
                        "The program had not ended after %d messages and lines, so each run was "
                        "stopped after %lld. --time sets another bound.\n",
                        TRIAL_LONG_RUN, (long long)trial_plan(&j->trial)->event_limit);
    if (needs_buffering)
        lmx_text_add(text, "The program relies on MPI to buffer its sends, which MPI need not do: "
                           "--no-buffering shows the hang.\n");
    if (!rulebook_is_given(&j->trial.judging.given.rules))
        lmx_text_add(text, "To check mutual exclusion, give --enter and --leave.\n");
}

/* ---- The debugger ---- */

/* Chooses where a debugger stops: at the later entry of an overlap, in the first rank that waits,
 * or where the program fails. */
static void choose_stop(explore_plan *plan, const stored_run *s)
{
    plan->stop_time = -1;
    for (int which = PROPERTY_COUNT; which-- > 0;) {
        for (size_t i = 0; i < s->verdict.lock_count; i++) {
            const finding *found = &s->verdict.locks[i].findings[which];
            for (int k = 0; finding_is_failure(found) && k < found->witnesses.count; k++) {
                const lmx_event *event = &s->run.log.events.at[found->witnesses.ranks[k]];
                if (event->kind == LMX_EVENT_WAIT
                        ? k > 0
                        : needs_virtual_time(event->time) < plan->stop_time && k > 0)
                    continue;
                plan->stop_rank = event->rank;
                plan->stop_time =
                    event->kind == LMX_EVENT_WAIT ? -1 : needs_virtual_time(event->time);
            }
        }
    }
}

static bool start_debugger(explorer *e)
{
    char thread[16];
    lmx_error error;
    if (!e->shared->outcome.stopped_thread)
        return !interrupted;
    snprintf(thread, sizeof thread, "%d", e->shared->outcome.stopped_thread);
    const char *words[] = {"gdb", "-q",        "-p", thread, "-ex", "handle SIG63 nostop noprint",
                           "-ex", "backtrace", NULL};
    if (child_start(words, STDIN_FILENO, STDOUT_FILENO, NULL, &error))
        child_wait();
    else
        fprintf(stderr, "lmx: cannot run gdb: %s\n", error.text);
    return false;
}

/* ---- The run that is kept ---- */

static int present(job *j, bool needs_buffering)
{
    trial *t = &j->trial;
    stored_run s;
    lmx_error error;
    lmx_text text = {0};
    judging_store(&t->judging, j->o, &text);
    bool saved = trial_save(t, j->folder, text.at, &error);
    lmx_text_free(&text);
    if (!saved || !stored_run_open(&s, j->folder, j->o, 0, &error))
        return refuse(&error);
    if (s.unmatched.text[0])
        print_error(&s.unmatched);
    bool has_failed = verdict_has_failure(&s.verdict);
    if (verdict_is_success(&s.verdict) && j->campaign.result == TRIAL_PASSED)
        tell_pass(j, needs_buffering, &text);
    else
        tell_failure(j, &s, has_failed, &text);
    if (verdict_is_success(&s.verdict) && j->campaign.result == TRIAL_FAILED)
        s.verdict.doubt = "a run did not pass, but its replay does, so the program depends on "
                          "something that lmx explore does not control";
    lmx_text_add(&text, "The whole timeline: lmx show ");
    launcher_add_word(&text, j->folder);
    choose_stop(trial_plan(t), &s);
    int status = output_present(&j->how, &s.run, &s.verdict);
    printf("\n%s --all\n", text.at);
    lmx_text_free(&text);
    run_free(&s.run);
    if (has_failed && option_text(j->o, "gdb")) {
        trial_plan(t)->stops = true;
        trial_plan(t)->event_limit = t->event_limit;
        explorer_run(&t->explorer, start_debugger, &error);
    }
    return status;
}

static int give_up(const job *j)
{
    lmx_error error = j->trial.error;
    if (interrupted && j->campaign.runs > j->campaign.unmatched &&
        j->campaign.result != TRIAL_FAILED) {
        lmx_text text = {0};
        tell_pass(j, false, &text);
        printf("%sIt was interrupted, and no run is kept.\n", text.at);
        lmx_text_free(&text);
        return EXIT_HELD;
    }
    lmx_error_prepend(&error, "lmx: ");
    print_error(&error);
    return EXIT_INCOMPLETE;
}

static int conclude(job *j)
{
    trial *t = &j->trial;
    const campaign *c = &j->campaign;
    bool needs_buffering = c->result == TRIAL_PASSED && campaign_needs_buffering(c, t);
    if (c->result == TRIAL_BROKEN)
        return give_up(j);
    campaign_choose(t, c->seed);
    /* The run with no delays is not repeated, since it may have taken long to reach its limits. */
    trial_result result = c->runs ? trial_run(t) : c->result;
    if (result == TRIAL_FAILED && c->runs)
        result = campaign_shrink(t);
    if (result == TRIAL_FAILED || result == TRIAL_PASSED)
        result = trial_show(t, !option_text(j->o, "quiet") &&
                                   (result == TRIAL_FAILED || c->most_runs == 1));
    return result == TRIAL_BROKEN ? give_up(j) : present(j, needs_buffering);
}

static int run_explore(const options *o)
{
    job j;
    lmx_error error;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    int status = choose(&j, o, &error) && search(&j, &error) ? conclude(&j) : refuse_usage(&error);
    explorer_close(&j.trial.explorer);
    judging_free(&j.trial.judging);
    if (j.input)
        fclose(j.input);
    return status;
}

const command explore_command = {
    .name = "explore",
    .operands = "-- PROGRAM...",
    .purpose = "try thousands of schedules of any MPI program",
    .about = "It runs the program as it is, in virtual time, until a schedule fails. For example:\n"
             "       lmx explore -n 4 --enter entering --leave leaving -- ./program args\n"
             "A PATTERN is an extended regular expression, in which \\d and \\w work too.",
    .options = {own_options, judging_options, look_options},
    .run = run_explore,
    .most_operands = ANY_OPERANDS,
};
