/* lmx grade */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "cli/output_file.h"
#include "cli/source.h"
#include "cli/status.h"
#include "grading/marking.h"
#include "grading/walls.h"
#include "language/parse.h"
#include "launch/child.h"
#include "launch/explorer.h"
#include "report/table.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a worker leaves behind. */
typedef struct {
    mark mark;
    lmx_error error;
} outcome;

typedef struct {
    int process; /* 0 if it is free */
    size_t student;
} worker;

typedef struct {
    grading grading;
    submissions class;
    outcome *outcomes;
    bool is_stopped; /* by a fault of the machine */
    size_t done, passed;
    lmx_arena memory;
} job;

/* ---- The assignment ---- */

/* A relative path starts from the assignment's folder. */
static bool read_scenario(job *j, const char *origin, size_t index, lmx_error *error)
{
    const assignment_test *test = &j->grading.assignment.tests.at[index];
    const char *slash = strrchr(origin, '/'), *path = test->scenario;
    const char *beside =
        slash ? word(&j->memory, "%.*s/%s", (int)(slash - origin), origin, path) : path;
    lmx_text text = {0};
    scenario s = {0};
    bool valid = source_read_file(access(beside, F_OK) == 0 ? beside : path, shipped_scenarios,
                                  &text, error);
    if (!valid)
        lmx_error_prepend(error, "%s:%d: ", origin, test->line);
    /* One for an algorithm of the teacher's own can be read only with a plug-in. */
    valid = valid && (scenario_parse(&s, path, lmx_text_string(&text), text.count,
                                     (scenario_overrides){0}, error) ||
                      !s.spec.algorithm);
    j->grading.scenarios[index] = lmx_arena_string(&j->memory, lmx_text_string(&text));
    scenario_free(&s);
    lmx_text_free(&text);
    return valid;
}

static bool read_assignment(job *j, const char *path, lmx_error *error)
{
    lmx_text text = {0};
    bool valid =
        source_read_file(path, shipped_assignments, &text, error) &&
        assignment_parse(&j->grading.assignment, path, lmx_text_string(&text), text.count, error);
    lmx_text_free(&text);
    j->grading.scenarios = lmx_arena_allocate(&j->memory, j->grading.assignment.tests.count,
                                              sizeof *j->grading.scenarios);
    for (size_t i = 0; valid && i < j->grading.assignment.tests.count; i++) {
        j->grading.out_of += j->grading.assignment.tests.at[i].points;
        valid = j->grading.assignment.tests.at[i].kind != TEST_SCENARIO ||
                read_scenario(j, path, i, error);
    }
    return valid;
}

/* ---- Grading, with a process for each core ---- */

static bool prepare(job *j, const char *lmx, lmx_error *error)
{
    grading *g = &j->grading;
    g->lmx = path_resolved(path_of_program(lmx, &j->memory), &j->memory);
    j->outcomes = mmap(NULL, j->class.all.count * sizeof *j->outcomes, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!g->lmx || j->outcomes == MAP_FAILED)
        return lmx_fail(error, "lmx: cannot start itself: %s", strerror(errno));
    return output_folder_make(g->grades_folder, error) &&
           output_folder_make(word(&j->memory, "%s/feedback", g->grades_folder), error) &&
           workplace_open(&g->work,
                          word(&j->memory, "%s/.work", path_resolved(g->grades_folder, &j->memory)),
                          error) &&
           marking_is_possible(g, error);
}

static void start(job *j, worker *workers, int slot, size_t student)
{
    assert(j->outcomes && student < j->class.all.count);
    outcome *own = &j->outcomes[student];
    lmx_error_set(&own->error, "a process of lmx has ended, or could not start");
    own->mark.is_machine_at_fault = true;
    workers[slot] = (worker){child_fork_helper(), student};
    if (workers[slot].process)
        return;
    explorer_keep_to_core(slot);
    mark_submission(&j->grading, slot, &j->class.all.at[student], &own->mark, &own->error);
    _exit(0);
}

static void show_progress(job *j, size_t student)
{
    const mark *m = &j->outcomes[student].mark;
    lmx_text line = {0};
    lmx_text_add_printable(&line, j->class.all.at[student].name);
    lmx_text_add(&line, m->is_built ? " " : "");
    for (size_t i = 0; m->is_built && i < j->grading.assignment.tests.count; i++)
        lmx_text_add_bytes(&line, &".?F"[m->results[i]], 1);
    fprintf(stderr, "[%zu/%zu] %s %s, %d of %d\n", ++j->done, j->class.all.count, line.at,
            mark_result(m), m->points, j->grading.out_of);
    lmx_text_free(&line);
}

static void stop_workers(const worker *workers, int count)
{
    for (int slot = 0; slot < count; slot++)
        if (workers[slot].process > 0 && waitpid(workers[slot].process, NULL, WNOHANG) == 0) {
            kill(workers[slot].process, SIGTERM);
            waitpid(workers[slot].process, NULL, 0);
        }
}

static bool grade_all(job *j, lmx_error *error)
{
    int cores = explorer_cores();
    worker *workers = lmx_arena_allocate(&j->memory, (size_t)cores, sizeof *workers);
    const outcome *failed = NULL;
    size_t next = 0;
    child_put_off_ending();
    for (int ended = 0; ended >= 0 && !child_was_interrupted(); ended = wait(NULL)) {
        for (int slot = 0; slot < cores; slot++) {
            worker *w = &workers[slot];
            if (w->process > 0 && w->process == ended) {
                w->process = 0;
                if (j->outcomes[w->student].mark.is_done)
                    show_progress(j, w->student);
                else if (!failed)
                    failed = &j->outcomes[w->student];
            }
            if (!w->process && !failed && next < j->class.all.count)
                start(j, workers, slot, next++);
            failed = w->process < 0 ? &j->outcomes[w->student] : failed;
        }
    }
    if (child_was_interrupted()) {
        stop_workers(workers, cores);
        workplace_close(&j->grading.work);
    }
    child_allow_ending();
    if (!failed)
        return true;
    *error = failed->error;
    if ((j->is_stopped = failed->mark.is_machine_at_fault))
        lmx_error_prepend(error, "lmx: the grading has stopped, and grades.csv is not written, "
                                 "because of a fault of this machine: ");
    return false;
}

static void fill_table(job *j, table *grades)
{
    static const char *const headings[] = {"student", "result", "points", "out_of"};
    const assignment *a = &j->grading.assignment;
    for (int i = 0; i < LMX_LENGTH(headings); i++)
        lmx_table_add(grades, "%s", headings[i]);
    for (size_t i = 0; i < a->tests.count; i++)
        lmx_table_add(grades, "%s", a->tests.at[i].name);
    lmx_table_end_row(grades);
    for (size_t student = 0; student < j->class.all.count; student++) {
        const mark *m = &j->outcomes[student].mark;
        j->passed += m->worst == PASSED;
        lmx_table_add(grades, "%s", j->class.all.at[student].name);
        lmx_table_add(grades, "%s", mark_result(m));
        lmx_table_add(grades, "%d", m->points);
        lmx_table_add(grades, "%d", j->grading.out_of);
        for (size_t i = 0; i < a->tests.count; i++)
            lmx_table_add(grades, "%s", result_names[m->results[i]]);
    }
}

static bool write_grades(job *j, lmx_error *error)
{
    const char *folder = j->grading.grades_folder;
    output_file file;
    table grades = {0};
    if (!output_file_open(&file, word(&j->memory, "%s/grades.csv", folder), error))
        return false;
    fill_table(j, &grades);
    lmx_table_write_csv(&grades, file.stream);
    lmx_table_free(&grades);
    if (!output_file_close(&file, true, error))
        return false;
    fprintf(
        results(),
        "%zu of %zu passed. The grades are in %s, and each student's feedback in %s/feedback.\n",
        j->passed, j->class.all.count, file.path, folder);
    return true;
}

static int run_grade(const options *o)
{
    const char *path = option_text(o, "assignment");
    job j = {{.class_folder = o->operands[0],
              .grades_folder = option_text(o, "output") ? option_text(o, "output") : "grades",
              .is_unconfined = option_text(o, "unconfined")}};
    lmx_error error = {"name the folder of the submissions, and give --assignment FILE"};
    if (!o->operands[0] || !path)
        return refuse_usage(&error);
    bool graded = read_assignment(&j, path, &error);
    j.class = (submissions){rulebook_is_given(&j.grading.assignment.rules), j.grading.grades_folder,
                            path};
    j.grading.grader = j.class.is_plain ? &program_grader : &plugin_grader;
    graded = graded && submissions_find(&j.class, o->operands[0], &error) &&
             prepare(&j, o->argv[0], &error) && grade_all(&j, &error) && write_grades(&j, &error);
    if (j.is_stopped)
        print_error(&error);
    int status = j.is_stopped                    ? EXIT_INCOMPLETE
                 : !graded                       ? refuse(&error)
                 : j.passed == j.class.all.count ? EXIT_HELD
                                                 : EXIT_VIOLATED;
    workplace_close(&j.grading.work);
    submissions_free(&j.class);
    assignment_free(&j.grading.assignment);
    lmx_arena_free(&j.memory);
    return status;
}

static const option own_options[] = {
    {"assignment", "FILE", "what is asked; or the name of a shipped one"},
    {"output", "FOLDER", "for grades.csv and the feedback (default: grades)", 'o'},
    {"unconfined", NULL, "run the code with your own rights, without bubblewrap"},
    {0},
};

const command grade_command = {
    .name = "grade",
    .operands = "FOLDER",
    .purpose = "build and test a class's programs, and write the grades",
    .about = "FOLDER has a source file or a folder for each student: MPI programs, or plug-ins.",
    .options = {own_options},
    .run = run_grade,
    .most_operands = 1,
};
