/* lmx run */
#include "launcher.h"
#include "lmx.h"
#include "mpi/launch.h"
#include "notices.h"
#include "output.h"
#include "ranks.h"
#include "sim/judge.h"
#include "sim/world.h"
#include "source.h"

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
    j->mode = o->values[OPTION_SIM] ? RUN_SIM : o->values[OPTION_FREE] ? RUN_FREE : RUN_PACED;
    if (o->values[OPTION_SIM] && o->values[OPTION_FREE])
        return lmx_fail(&j->error, "lmx: --sim and --free are two ways to run; choose one");
    return output_choose(&j->output, o, &j->error);
}

/* Every run is simulated first: that finds impossible steps, and plans a paced run. */
static bool simulate(job *j)
{
    world w;
    bool simulated = world_simulate(&w, &j->scenario, &j->run, &j->error);
    if (simulated && !launcher_relaying())
        tell_notices(&w, j->mode);
    j->plan = w.plan;
    j->endless = w.endless;
    j->expected_at = w.expected_at;
    w.plan.at = NULL;
    w.expected_at = NULL;
    world_close(&w);
    if (j->mode != RUN_SIM) {
        run_free(&j->run);
        run_open(&j->run, &j->scenario, j->mode);
    }
    return simulated;
}

static bool prepare(job *j)
{
    bool read = launcher_relaying() ? launcher_take_scenario(&j->text, &j->error)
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
    judge_expectations(&j->scenario, &j->run, j->mode == RUN_FREE ? NULL : j->expected_at,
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
    bool sound = lmx_launch_is_sound(&j->error);
    if (!sound)
        lmx_error_prepend(&j->error, "lmx: ");
    int ready = sound && rank == 0 && prepare(j) && fits_launch(j);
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
    if (!launcher_relaying())
        return present(j);
    launcher_report(&j->run);
    return EXIT_HELD;
}

static int run_job(job *j)
{
    if (!read_options(j))
        return refuse(&j->error);
    if (j->mode != RUN_SIM && launcher_present())
        return run_as_rank(j);
    if (launcher_rank() != 0)
        return EXIT_HELD;
    if (!prepare(j) ||
        (j->mode != RUN_SIM && !launcher_relay(j->options->argv, &j->text, &j->run, &j->error)))
        return refuse(&j->error);
    return present(j);
}

int command_run(const options *o)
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
