#include "launch/launcher.h"

#include "base/text.h"
#include "cli/status.h"
#include "launch/child.h"
#include "mpi/transport/launch.h"

#include <stdio.h>
#include <unistd.h>

/* Tells the ranks that lmx has started them. It is an argument, since a launcher need not pass the
 * environment to other hosts. */
#define MARK "--started-by-lmx"

/* By default, all of a user's launchers of Open MPI 4 on a node share one folder. One that ends
 * removes it, and another that is just starting then fails. */
#define SESSION_FOLDER "OMPI_MCA_orte_tmpdir_base"

/* Each rank is a process with its own MPI library; past this a laptop only swaps. */
enum { MOST_LOCAL_RANKS = 128 };

static bool marked;

char **launcher_take_mark(char **argv)
{
    marked = argv[1] && strcmp(argv[1], MARK) == 0;
    if (marked)
        argv[1] = argv[0];
    return argv + marked;
}

bool launcher_present(void)
{
    return lmx_launched_rank() >= 0 || marked;
}

int launcher_rank(void)
{
    return lmx_launched_rank() > 0 ? lmx_launched_rank() : 0;
}

bool launcher_is_lmx(void)
{
    return marked;
}

/* If only the rank is known, the first copy cannot tell that it has company, and the second speaks.
 */
bool launcher_reports_wrong_launch(void)
{
    return launcher_rank() == (lmx_launched_count() > 1 ? 0 : 1);
}

int launcher_refuse(lmx_error *error)
{
    if (!launcher_reports_wrong_launch())
        return EXIT_HELD;
    lmx_error_prepend(error, "lmx: ");
    print_error(error);
    return EXIT_BAD_INPUT;
}

static const char *mpirun(void)
{
    const char *chosen = getenv("LMX_MPIRUN");
    return chosen && *chosen ? chosen : LMX_MPIRUN;
}

static bool started_by_srun(void)
{
    return getenv("SLURM_STEP_NUM_TASKS") && !lmx_in_slurm_shell() &&
           !getenv("OMPI_COMM_WORLD_RANK") && !getenv("MPI_LOCALRANKID");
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
    int64_t tasks;
    return getenv("SLURM_JOB_ID") && getenv("SLURM_NTASKS") &&
                   lmx_parse_number(getenv("SLURM_NTASKS"), 1, INT32_MAX, &tasks)
               ? (int)tasks
               : 0;
}

void launcher_suggest(char **argv, int ranks, lmx_error *error)
{
    bool crowded = getenv("OMPI_COMM_WORLD_RANK") && ranks > sysconf(_SC_NPROCESSORS_ONLN) / 2;
    lmx_error_append(error, "%s%s -n %d", launcher_name(),
                     crowded && !getenv("SLURM_JOB_ID") ? " --oversubscribe" : "", ranks);
    lmx_text words = {0};
    for (; *argv; argv++) {
        lmx_text_add(&words, " ");
        launcher_add_word(&words, *argv);
    }
    lmx_error_append(error, "%s", lmx_text_string(&words));
    lmx_text_free(&words);
}

void launcher_add_word(lmx_text *line, const char *word)
{
    bool is_plain = *word && !word[strcspn(word, " \t\n\"'\\$`*?;&|<>()#[]{}!~^")];
    lmx_text_add(line, is_plain ? "" : "'");
    for (const char *c = word; *c; c++)
        lmx_text_printf(line, *c == '\'' ? "'\\'%c" : "%c", *c);
    lmx_text_add(line, is_plain ? "" : "'");
}

/* Makes the launch work on a laptop. It sets variables and not flags, since each MPI has its own
 * flags but ignores another's variables. */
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
    if (lmx_in_slurm_shell()) /* the shell's own step has taken the job's cores */
        setenv("SLURM_OVERLAP", "1", 0);
}

static bool has_room(int ranks, lmx_error *error)
{
    if (launcher_allocation() && ranks > launcher_allocation())
        return lmx_fail(
            error, "this needs %d ranks, and the Slurm job has %d task%s; ask for --ntasks=%d",
            ranks, launcher_allocation(), lmx_plural((size_t)launcher_allocation()), ranks);
    return ranks <= MOST_LOCAL_RANKS || getenv("SLURM_JOB_ID") ||
           lmx_fail(error, "lmx starts at most %d ranks by itself, not %d; use mpirun",
                    MOST_LOCAL_RANKS, ranks);
}

bool launcher_start(char **argv, int ranks, int input, int output, lmx_error *error)
{
    if (!has_room(ranks, error))
        return false;
    char count[16];
    snprintf(count, sizeof count, "%d", ranks);
    LMX_ARRAY(const char *) words = {0};
    const char *const start[] = {mpirun(), "-n", count, *argv++, MARK};
    for (int i = 0; i < LMX_LENGTH(start); i++)
        LMX_PUSH(words, start[i]);
    do
        LMX_PUSH(words, *argv);
    while (*argv++);
    ease_launch();
    lmx_error cause;
    bool started = child_start(words.at, input, output, SESSION_FOLDER, &cause);
    free(words.at);
    return started ||
           lmx_fail(error, "cannot start %s (%s); install MPI, load its module, or set LMX_MPIRUN",
                    mpirun(), cause.text);
}
