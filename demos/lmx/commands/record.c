/* lmx record */
#include "cli/judging.h"
#include "cli/status.h"
#include "cli/stored_run.h"
#include "formats/output.h"
#include "launch/child.h"
#include "launch/launcher.h"
#include "launch/preload.h"
#include "mpi/transport/clock.h"
#include "trace/folder.h"
#include "trace/tape_format.h"

#include <stdio.h>
#include <unistd.h>

#define GLANCE (20 * LMX_MILLISECOND)
/* After such a silence lmx asks for the verdict, and again each time that it has grown by half. */
#define FIRST_LOOK LMX_SECOND
/* How long a user may be left with no word, and a stopped job may take to end. */
#define PATIENCE (10 * LMX_SECOND)
/* The ranks stand still by themselves when the time is up, and their output takes a moment. */
#define LAST_OUTPUT (200 * LMX_MILLISECOND)
/* --time counts from MPI_Init, but not if that takes so much longer. */
#define LONGEST_START (30 * LMX_SECOND)

enum { MOST_RUNS = 1000000 };

typedef struct {
    const options *o;
    const char *folder;
    int64_t ranks, runs, seed; /* the last is -1 without --shake */
    double seconds;
    output how;
    lmx_text stored; /* the options, for the recording */
} record_job;

static const option own_options[] = {
    {"processes", "N", "start so many ranks; leave it out under mpirun or srun", 'n'},
    {"output", "FOLDER", "record there (default: trace)", 'o'},
    {"time", "SECONDS", "stop the program after so long, as Ctrl-C does"},
    {"shake", NULL, "delay messages at random, to bring out ties and overtaking"},
    {"runs", "R", "repeat until a run fails, at most so often; that run is kept"},
    {"seed", "S", "of the first run's delays (default: 1)"},
    {0},
};

static bool choose(record_job *job, const options *o, lmx_error *error)
{
    judging j;
    bool valid = judging_choose(&j, o, NULL, error);
    *job = (record_job){o, option_text(o, "output") ? option_text(o, "output") : "trace", .runs = 1,
                        .seed = option_text(o, "shake") ? 1 : -1};
    if (valid && o->operands[0])
        judging_store(&j, o, &job->stored);
    judging_free(&j);
    if (!valid || !judging_check_program(o, job->folder, error) ||
        !option_number(o, "processes", 1, RUN_MOST_PROCESSES, &job->ranks, error) ||
        !option_number(o, "runs", 1, MOST_RUNS, &job->runs, error) ||
        !option_number(o, "seed", 0, INT32_MAX - MOST_RUNS, &job->seed, error) ||
        !option_seconds(o, "time", &job->seconds, error) ||
        !output_choose_verdict(&job->how, o, error))
        return false;
    if (option_text(o, "seed") && !option_text(o, "shake"))
        return lmx_fail(error, "--seed chooses the delays of --shake; give that too");
    if (launcher_present() && !launcher_is_lmx() && job->runs > 1)
        return lmx_fail(error, "--runs starts the ranks itself; leave out %s, and give -n",
                        launcher_name());
    job->ranks = job->ranks ? job->ranks : launcher_allocation();
    if (!job->ranks && !launcher_present())
        return lmx_fail(error, "say how many ranks to start, as in: lmx record -n 4 -- %.200s",
                        o->operands[0]);
    return preload_is_possible(PRELOAD_RECORDER, o->operands[0], error);
}

static int become_rank(const record_job *job)
{
    lmx_error error;
    preload_tell_recorder(
        &(recorder_settings){job->folder, job->stored.at, job->seed, job->seconds});
    preload_run(PRELOAD_RECORDER, job->o->operands, &error);
    lmx_error_prepend(&error, "lmx: ");
    print_error(&error);
    return EXIT_BAD_INPUT;
}

/* ---- Watching the ranks ---- */

static void name_file(lmx_text *path, const record_job *job, int rank)
{
    lmx_text_clear(path);
    lmx_text_printf(path, "%s/rank-%d" TAPE_SUFFIX, job->folder, rank);
}

/* The time of the latest message of any rank; 0 unless all have started MPI. */
static int64_t last_activity(const record_job *job)
{
    lmx_text path = {0};
    int64_t latest = 1;
    for (int rank = 0; latest && rank < job->ranks; rank++) {
        tape_header header = {0};
        name_file(&path, job, rank);
        FILE *in = fopen(path.at, "rb");
        bool has_header = in && fread(&header, offsetof(tape_header, threads), 1, in) == 1;
        latest = !has_header ? 0 : header.active > latest ? header.active : latest;
        if (in)
            fclose(in);
    }
    lmx_text_free(&path);
    return latest;
}

static bool is_stuck(const record_job *job)
{
    stored_run s;
    lmx_error error;
    /* A mistake in a pattern must not keep a hang from being seen. */
    if (!stored_run_open(&s, job->folder, job->o, 0, &error) &&
        !stored_run_open(&s, job->folder, &(options){0}, 0, &error))
        return false;
    bool stuck = stored_run_is_stuck(&s);
    verdict_free(&s.verdict);
    run_free(&s.run);
    return stuck;
}

/* Returns why the program has to be stopped, or NULL once it has ended by itself. */
static const char *watch(const record_job *job)
{
    lmx_nanoseconds start = lmx_now() + LONGEST_START, quiet_since = 0, next_look = FIRST_LOOK;
    for (int64_t seen = 0; !child_has_ended(); lmx_sleep(GLANCE)) {
        lmx_nanoseconds now = lmx_now();
        int64_t active = last_activity(job);
        if (child_was_interrupted())
            break;
        start = active && now < start ? now : start;
        if (job->seconds > 0 && now - start >= lmx_duration(job->seconds) + LAST_OUTPUT)
            return "its time is up";
        if (active != seen || !active) {
            seen = active;
            quiet_since = now;
            next_look = FIRST_LOOK;
        } else if (now - quiet_since >= next_look) {
            if (is_stuck(job))
                return "it hangs";
            if (next_look >= PATIENCE && next_look < PATIENCE * 3 / 2)
                fputs(
                    "lmx: no message has moved for over 10 s. Ctrl-C stops the program, and gives "
                    "the verdict.\n",
                    stderr);
            next_look += next_look / 2;
        }
    }
    return child_was_interrupted() ? "interrupted" : NULL;
}

/* Returns the launcher's exit status, which is 0 if lmx has stopped it; or -1. */
static int run_ranks(const record_job *job, lmx_error *error)
{
    char seed[32];
    LMX_ARRAY(char *) words = {0};
    snprintf(seed, sizeof seed, "--seed=%lld", (long long)job->seed);
    size_t count = 0, operands = 0;
    while (job->o->argv[count])
        count++;
    while (job->o->operands[operands])
        operands++;
    /* The seed goes after the other options, to take the place of any that was given. */
    size_t program = count - operands - (strcmp(job->o->argv[count - operands - 1], "--") == 0);
    for (size_t i = 0; i <= count; i++) {
        if (i == program && job->seed >= 0)
            LMX_PUSH(words, seed);
        LMX_PUSH(words, job->o->argv[i]);
    }
    /* Open MPI would let the ranks run for another second after it is told to stop. */
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 0);
    bool started = launcher_start(words.at, (int)job->ranks, STDIN_FILENO, STDOUT_FILENO, error);
    free(words.at);
    if (!started)
        return -1;
    const char *cause = watch(job);
    if (cause)
        child_stop();
    int status = child_wait();
    /* A launcher that is stopped may end before its ranks do. */
    for (lmx_nanoseconds end = lmx_now() + PATIENCE;
         lmx_trace_folder_is_in_use(job->folder) && lmx_now() < end;)
        lmx_sleep(GLANCE);
    if (cause)
        fprintf(stderr, "lmx: the program has been stopped: %s\n", cause);
    return cause ? 0 : status;
}

/* ---- Judging ---- */

static void forget_run(const record_job *job)
{
    lmx_text path = {0};
    for (int rank = 0; rank < job->ranks; rank++) {
        name_file(&path, job, rank);
        remove(path.at);
    }
    lmx_text_free(&path);
}

static void conclude(const record_job *job, int run, int status)
{
    if (job->runs > 1 && status == EXIT_HELD)
        printf("\nNo failure in %d run%s; the last is kept.", run, lmx_plural((size_t)run));
    else if (job->runs > 1)
        printf("\nRun %d of %lld did not pass, and is kept.", run, (long long)job->runs);
    if (job->seed >= 0 && status != EXIT_HELD)
        printf("\nIts seed is %lld: --shake --seed %lld gives the same delays again.",
               (long long)job->seed, (long long)job->seed);
    if (!option_text(job->o, "enter") && !option_text(job->o, "rules"))
        printf("\nTo check mutual exclusion, give --enter and --leave, here or to lmx show.");
    lmx_text folder = {0};
    launcher_add_word(&folder, job->folder);
    printf("\nThe whole timeline: lmx show %s --all\n", folder.at);
    lmx_text_free(&folder);
}

/* Returns -1 to go on with another run. */
static int record_once(const record_job *job, int run)
{
    stored_run s;
    lmx_error error, failure;
    if (!lmx_trace_folder_clear(job->folder, &error)) {
        lmx_error_prepend(&error, "cannot record into %.400s: ", job->folder);
        return refuse_usage(&error);
    }
    int ending = run_ranks(job, &error);
    if (ending < 0)
        return refuse_usage(&error);
    if (!last_activity(job)) {
        lmx_error_set(
            &error,
            "lmx: nothing was recorded: the program ended, with status %d, before all its "
            "ranks had come through MPI_Init in C, C++ or Python",
            ending);
        print_error(&error);
        return EXIT_INCOMPLETE;
    }
    if (!stored_run_open(&s, job->folder, job->o, 0, &error))
        return refuse(&error);
    lmx_error_set(&failure, "the program failed, with exit status %d", ending);
    if (ending && !s.verdict.doubt)
        s.verdict.doubt = failure.text;
    int status = -1;
    if (run < job->runs && verdict_is_success(&s.verdict) && !child_was_interrupted()) {
        fprintf(stderr, "lmx: run %d of %lld has passed\n", run, (long long)job->runs);
        verdict_free(&s.verdict);
        forget_run(job);
    } else {
        if (s.unmatched.text[0])
            print_error(&s.unmatched);
        status = output_present(&job->how, &s.run, &s.verdict);
        conclude(job, run, status);
    }
    run_free(&s.run);
    return status;
}

static int run_record(const options *o)
{
    record_job job = {0};
    lmx_error error;
    int status = !choose(&job, o, &error) ? refuse_usage(&error)
                 : launcher_present()     ? become_rank(&job)
                                          : -1;
    for (int run = 1; status < 0; run++, job.seed += job.seed >= 0)
        status = record_once(&job, run);
    lmx_text_free(&job.stored);
    return status;
}

const command record_command = {
    .name = "record",
    .operands = "-- PROGRAM...",
    .purpose = "check any MPI program, with no change to it",
    .about = "It records the program's messages and printed lines, and judges them. For example:\n"
             "       lmx record -n 4 --enter entering --leave leaving -- ./program args\n"
             "A PATTERN is an extended regular expression, in which \\d and \\w work too.",
    .options = {own_options, judging_options, look_options},
    .run = run_record,
    .most_operands = ANY_OPERANDS,
    .on_every_rank = true,
};
