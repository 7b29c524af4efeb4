/* lmx run */
#include "cli/plugin.h"
#include "cli/source.h"
#include "cli/status.h"
#include "commands/notices.h"
#include "formats/output.h"
#include "launch/launcher.h"
#include "launch/ranks.h"
#include "launch/relay.h"
#include "mpi/transport/launch.h"
#include "sim/expectations.h"
#include "sim/play.h"

typedef struct {
    const options *options;
    run_mode mode;
    output output;
    lmx_text text;
    scenario scenario;
    lmx_run run;
    action_plan plan;
    size_t *expected_at;
    bool endless;
    lmx_error error;
} job;

static bool read_options(job *j)
{
    const options *o = j->options;
    j->mode = option_text(o, "sim") ? RUN_SIM : option_text(o, "free") ? RUN_FREE : RUN_PACED;
    if (option_text(o, "sim") && option_text(o, "free"))
        return lmx_fail(&j->error, "--sim and --free are two ways to run; choose one");
    return output_choose(&j->output, o, &j->error);
}

/* Every run is simulated first: that finds impossible steps, and plans a paced run. */
static bool simulate(job *j)
{
    world w;
    bool simulated = world_simulate(&w, &j->scenario, &j->run, &j->error);
    if (simulated && !launcher_is_lmx()) {
        tell_notices(&w, j->mode);
        plugin_give_advice();
    }
    j->plan = w.plan;
    j->endless = w.endless;
    j->expected_at = w.expected_at;
    w.plan.at = NULL;
    w.expected_at = NULL;
    world_close(&w);
    if (j->mode != RUN_SIM) {
        /* A paced run takes the same steps, and only the simulator sees all the states at once. */
        lmx_run planned = j->run;
        run_open(&j->run, &j->scenario, j->mode);
        if (j->mode == RUN_PACED)
            j->run.invariant = planned.invariant;
        j->run.invariant.broken = lmx_arena_string(&j->scenario.memory, j->run.invariant.broken);
        run_free(&planned);
    }
    return simulated;
}

static bool prepare(job *j)
{
    bool read = launcher_is_lmx() ? relay_take_scenario(&j->text, &j->error)
                                  : source_read(j->options, &j->text, &j->error);
    if (!read || !source_parse(j->options, &j->text, &j->scenario, &j->error))
        return false;
    if (j->mode != RUN_SIM && j->scenario.spec.broadcast == LMX_BROADCAST_COLLECTIVE &&
        j->scenario.size > LMX_MOST_COLLECTIVE_RANKS)
        return lmx_fail(&j->error, "lmx: broadcast=collective is for at most %d ranks",
                        LMX_MOST_COLLECTIVE_RANKS);
    return simulate(j);
}

static int present(job *j)
{
    run_verdict verdict;

    run_link(&j->run);
    verify_run(&j->run, &verdict);
    check_expectations(&j->scenario, &j->run, j->mode == RUN_FREE ? NULL : j->expected_at,
                       &verdict);
    return output_present(&j->output, &j->run, &verdict);
}

static bool fits_launch(job *j)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == j->scenario.size)
        return true;
    lmx_error_set(&j->error,
                  "lmx: %s needs %d rank%s, one for each process, but has %d. Run lmx with no "
                  "launcher, or:\n  ",
                  j->scenario.origin, j->scenario.size, lmx_plural((size_t)j->scenario.size), size);
    launcher_suggest(j->options->argv, j->scenario.size, &j->error);
    return false;
}

static int run_as_rank(job *j)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!lmx_launch_is_sound(&j->error)) {
        MPI_Finalize();
        return launcher_refuse(&j->error);
    }
    int ready = rank == 0 && prepare(j) && fits_launch(j);
    MPI_Bcast(&ready, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (ready) {
        j->text.at = share_array(j->text.at, &j->text.count, 1);
        if (rank != 0 && !source_parse(j->options, &j->text, &j->scenario, &j->error))
            MPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
        ready = j->mode == RUN_FREE ? run_unpaced(&j->scenario, &j->run, &j->error)
                                    : run_paced(&j->scenario, &j->plan, &j->run, &j->error);
    }
    MPI_Finalize();
    if (rank != 0)
        return EXIT_HELD;
    if (!ready)
        return refuse(&j->error);
    if (!launcher_is_lmx())
        return present(j);
    relay_report(&j->run);
    return EXIT_HELD;
}

static int run_job(job *j)
{
    if (!read_options(j))
        return refuse_usage(&j->error);
    if (j->mode != RUN_SIM && launcher_present())
        return run_as_rank(j);
    if (launcher_rank() != 0)
        return EXIT_HELD;
    if (!prepare(j) ||
        (j->mode != RUN_SIM && !relay_run(j->options->argv, &j->text, &j->run, &j->error)))
        return refuse(&j->error);
    return present(j);
}

static int run_scenario(const options *o)
{
    job j = {.options = o};
    int status = run_job(&j);
    free(j.plan.at);
    free(j.expected_at);
    run_free(&j.run);
    scenario_free(&j.scenario);
    lmx_text_free(&j.text);
    return j.endless ? EXIT_VIOLATED : status;
}

static const option own_options[] = {
    {"entries", "E", "with no scenario, how often each process asks (default: 1)"},
    {"seed", "S", "with no scenario, chooses the request times (default: 1)"},
    {"sim", NULL, "in one process, with no MPI; the same events, at once"},
    {"free", NULL, "on MPI with real timing, in whatever order messages come"},
    {0},
};

const command run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .purpose = "run a scenario on MPI ranks, and explain each step",
    .about = "SCENARIO is a file, a name from \"lmx list\", or - for standard input. Without one:\n"
             "       lmx run --algorithm SPEC --processes N [--entries E] [--seed S]",
    .options = {setup_options, own_options, rendering_options, look_options},
    .run = run_scenario,
    .most_operands = 1,
    .on_every_rank = true,
};
