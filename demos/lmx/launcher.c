/* The lmx that the user started stays in front: it alone sees the real terminal, and can tell a
 * failed launch from a failed run. */
#include "launcher.h"

#include "plugin.h"
#include "trace/read.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define RELAY_VARIABLE "LMX_RELAY"
#define LAST_LINE "{\"event\":\"relayed\"}\n"

/* Each rank is a process with its own MPI library; past this a laptop only swaps. */
enum { MOST_LOCAL_RANKS = 128 };

extern char **environ;

static volatile sig_atomic_t child;

static int number_in(const char *variable)
{
    int64_t number;
    const char *value = getenv(variable);
    return value && lmx_parse_number(value, 0, INT32_MAX, &number) ? (int)number : -1;
}

static int rank_or_none(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (int i = 0; i < LMX_LENGTH(variables); i++)
        if (number_in(variables[i]) >= 0)
            return number_in(variables[i]);
    /* A batch script has SLURM_PROCID too, but no step. */
    return number_in("SLURM_STEP_NUM_TASKS") > 1 ? number_in("SLURM_PROCID") : -1;
}

bool launcher_present(void)
{
    return rank_or_none() >= 0 || launcher_relaying();
}

int launcher_rank(void)
{
    return rank_or_none() > 0 ? rank_or_none() : 0;
}

bool launcher_relaying(void)
{
    return getenv(RELAY_VARIABLE);
}

static const char *mpirun(void)
{
    const char *chosen = getenv("LMX_MPIRUN");
    return chosen && *chosen ? chosen : LMX_MPIRUN;
}

static bool started_by_srun(void)
{
    return getenv("SLURM_STEP_NUM_TASKS") && !getenv("OMPI_COMM_WORLD_RANK") &&
           !getenv("MPI_LOCALRANKID");
}

const char *launcher_name(void)
{
    if (started_by_srun())
        return getenv("PMIX_RANK")  ? "srun --mpi=pmix"
               : getenv("PMI_RANK") ? "srun --mpi=pmi2"
                                    : "srun";
    return mpirun();
}

int launcher_allocation(void)
{
    return getenv("SLURM_JOB_ID") && number_in("SLURM_NTASKS") > 0 ? number_in("SLURM_NTASKS") : 0;
}

void launcher_suggest(char **argv, int ranks, lmx_error *error)
{
    bool crowded = getenv("OMPI_COMM_WORLD_RANK") && ranks > sysconf(_SC_NPROCESSORS_ONLN) / 2;
    lmx_error_append(error, "%s%s -n %d", launcher_name(),
                     crowded && !getenv("SLURM_JOB_ID") ? " --oversubscribe" : "", ranks);
    for (; *argv; argv++) {
        if (!(*argv)[strcspn(*argv, " \t\"'\\$`*?;&|<>()#")]) {
            lmx_error_append(error, " %s", *argv);
            continue;
        }
        lmx_error_append(error, " '");
        for (const char *c = *argv; *c; c++)
            lmx_error_append(error, *c == '\'' ? "'\\'%c" : "%c", *c);
        lmx_error_append(error, "'");
    }
}

/* ---- The front ---- */

/* By environment, since each MPI has other flags and ignores the variables of the rest. */
static void ease_launch(void)
{
    if (geteuid() == 0) {
        setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
        setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    }
    if (!getenv("SLURM_JOB_ID")) {
        setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
        setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    }
}

static void pass_on(int signal_number)
{
    kill(child, signal_number);
}

static bool spawn(char **argv, int ranks, int input, int output, lmx_error *error)
{
    char count[16];
    snprintf(count, sizeof count, "%d", ranks);
    LMX_ARRAY(const char *) words = {0};
    const char *const start[] = {mpirun(), "-n", count};
    for (int i = 0; i < LMX_LENGTH(start); i++)
        LMX_PUSH(words, start[i]);
    do
        LMX_PUSH(words, *argv);
    while (*argv++);
    ease_launch();
    setenv(RELAY_VARIABLE, "1", 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, mpirun(), &actions, NULL, (char **)words.at, environ);
    posix_spawn_file_actions_destroy(&actions);
    unsetenv(RELAY_VARIABLE);
    free(words.at);
    child = pid;
    return !failure ||
           lmx_fail(error, "cannot start %s (%s); install MPI, load its module, or set LMX_MPIRUN",
                    mpirun(), strerror(failure));
}

bool launcher_run(char **argv, int ranks, int *status, lmx_error *error)
{
    if (!spawn(argv, ranks, STDIN_FILENO, STDOUT_FILENO, error))
        return false;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART}, NULL);
    waitpid(child, status, 0);
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : 1;
    return true;
}

/* MPI libraries print warnings on either stream, so other lines are passed on. */
static bool collect(FILE *in, lmx_run *run, lmx_error *error)
{
    char *line = NULL;
    size_t room = 0;
    bool valid = true, complete = false;
    while (getline(&line, &room, in) > 0) {
        if (strcmp(line, LAST_LINE) == 0)
            complete = true;
        else if (line[0] != '{')
            fputs(line, stderr);
        else
            valid = valid && run_read_event_line(run, line, error);
    }
    free(line);
    return valid && (complete || lmx_fail(error, "%s did not finish the run", mpirun()));
}

static bool relay(char **argv, FILE *input, lmx_run *run, lmx_error *error)
{
    int ends[2];
    if (pipe(ends) != 0)
        return lmx_fail(error, "cannot make a pipe (%s)", strerror(errno));
    bool started = spawn(argv, run->size, fileno(input), ends[1], error);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return false;
    }
    struct sigaction forward = {.sa_handler = pass_on, .sa_flags = SA_RESTART}, before;
    sigaction(SIGTERM, &forward, &before);
    FILE *output = fdopen(ends[0], "r");
    bool collected = collect(output, run, error);
    fclose(output);
    waitpid(child, NULL, 0);
    sigaction(SIGTERM, &before, NULL);
    return collected;
}

bool launcher_relay(char **argv, const lmx_text *scenario_text, lmx_run *run, lmx_error *error)
{
    bool relayed = false;
    FILE *input = tmpfile();
    if (launcher_allocation() && run->size > launcher_allocation())
        lmx_error_set(
            error, "this needs %d ranks, and the Slurm job has %d task%s; ask for --ntasks=%d",
            run->size, launcher_allocation(), lmx_plural((size_t)launcher_allocation()), run->size);
    else if (run->size > MOST_LOCAL_RANKS && !getenv("SLURM_JOB_ID"))
        lmx_error_set(error, "lmx starts at most %d ranks by itself, not %d; use mpirun",
                      MOST_LOCAL_RANKS, run->size);
    else if (!input ||
             fprintf(input, "%zu\n%s", scenario_text->count, lmx_text_string(scenario_text)) < 0 ||
             fflush(input) != 0 || lseek(fileno(input), 0, SEEK_SET) != 0)
        lmx_error_set(error, "cannot write a temporary file (%s)", strerror(errno));
    else
        relayed = relay(argv, input, run, error);
    if (input)
        fclose(input);
    if (!relayed) {
        lmx_error_prepend(error, "lmx: ");
        lmx_error_append(error, ". With --sim, lmx gives the same timeline and needs no MPI.");
    }
    return relayed;
}

/* ---- Rank 0 of the relayed run ---- */

bool launcher_take_scenario(lmx_text *text, lmx_error *error)
{
    char line[32];
    size_t bytes = fgets(line, sizeof line, stdin) ? strtoul(line, NULL, 10) : SIZE_MAX;
    if (bytes != SIZE_MAX) {
        LMX_RESERVE(*text, bytes + 1);
        text->count = fread(text->at, 1, bytes, stdin);
        text->at[text->count] = '\0';
    }
    return text->count == bytes ||
           lmx_fail(error, "lmx: %s did not pass standard input to rank 0", mpirun());
}

void launcher_report(const lmx_run *run)
{
    lmx_text line = {0};
    setvbuf(results(), NULL, _IOFBF, 0);
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_text_clear(&line);
        lmx_write_event(&line, &run->log.events.at[i]);
        fputs(line.at, results());
    }
    fputs(LAST_LINE, results());
    fflush(results());
    lmx_text_free(&line);
}
