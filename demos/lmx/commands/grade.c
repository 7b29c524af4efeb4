/* lmx grade */
#include "cli/output_file.h"
#include "cli/source.h"
#include "cli/status.h"
#include "commands/grade_test.h"
#include "commands/workplace.h"
#include "formats/table.h"
#include "language/parse.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SUBMISSIONS = 10000,
    MOST_FILES = 100,
    DEEPEST_SOURCES = 3,
    LEAST_COMPILING_SECONDS = 10
};

static const char *const result_names[] = {"pass", "incomplete", "fail"};

typedef LMX_ARRAY(const char *) word_list;

typedef struct {
    const char *name, *folder; /* the second is NULL for a single file */
    word_list sources;
} submission;

typedef struct {
    assignment assignment;
    const char **scenarios; /* their texts, by test */
    LMX_ARRAY(submission) submissions;
    const char *folder, *header;
    workplace work;
    bool is_stopped; /* by a fault of the machine */
    examiner examiner;
    table grades;
    int out_of;
    size_t passed;
    lmx_arena memory;
} job;

static const char *join(job *j, const char *folder, const char *name)
{
    size_t bytes = strlen(folder) + strlen(name) + sizeof "./" + 1;
    char *path = lmx_arena_allocate(&j->memory, bytes, 1);
    snprintf(path, bytes, "%s%s/%s", *folder == '-' || *folder == '@' ? "./" : "", folder, name);
    return path;
}

/* ---- The assignment ---- */

/* A relative path starts from the assignment's folder. */
static bool read_scenario(job *j, const char *origin, size_t index, lmx_error *error)
{
    const assignment_test *test = &j->assignment.tests.at[index];
    const char *slash = strrchr(origin, '/'), *path = test->scenario;
    const char *beside =
        slash ? join(j, lmx_arena_copy(&j->memory, origin, (size_t)(slash - origin)), path) : path;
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
    j->scenarios[index] = lmx_arena_string(&j->memory, lmx_text_string(&text));
    scenario_free(&s);
    lmx_text_free(&text);
    return valid;
}

static bool read_assignment(job *j, const char *path, lmx_error *error)
{
    lmx_text text = {0};
    bool valid = source_read_file(path, shipped_assignments, &text, error) &&
                 assignment_parse(&j->assignment, path, lmx_text_string(&text), text.count, error);
    lmx_text_free(&text);
    j->scenarios = lmx_arena_allocate(&j->memory, j->assignment.tests.count, sizeof *j->scenarios);
    for (size_t i = 0; valid && i < j->assignment.tests.count; i++) {
        j->out_of += j->assignment.tests.at[i].points;
        valid = j->assignment.tests.at[i].kind != TEST_SCENARIO || read_scenario(j, path, i, error);
    }
    return valid;
}

/* ---- The submissions ---- */

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "__MACOSX") != 0;
}

static bool list_folder(job *j, const char *path, word_list *names)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        LMX_PUSH(*names, lmx_arena_string(&j->memory, entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

static bool is_source(const char *name)
{
    return strlen(name) > 2 && strcasecmp(name + strlen(name) - 2, ".c") == 0;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Those in `path`, and in its "src". One that has the name of another is taken for a copy. */
static bool add_sources(job *j, const char *path, int depth, submission *own)
{
    word_list inside = {0};
    bool is_folder = list_folder(j, path, &inside);
    for (size_t i = 0; i < inside.count && own->sources.count < MOST_FILES; i++) {
        bool is_new = is_source(inside.at[i]);
        for (size_t k = 0; is_new && k < own->sources.count; k++)
            is_new = strcmp(strrchr(own->sources.at[k], '/') + 1, inside.at[i]) != 0;
        if (is_new)
            LMX_PUSH(own->sources, join(j, path, inside.at[i]));
    }
    for (size_t i = 0; i < inside.count && depth < DEEPEST_SOURCES; i++)
        if (depth || strcasecmp(inside.at[i], "src") == 0)
            add_sources(j, join(j, path, inside.at[i]), depth + 1, own);
    free(inside.at);
    return is_folder;
}

/* A file, or a folder of them. Anything else is listed too, so that no student goes missing. */
static void add_submission(job *j, const char *folder, const char *name)
{
    submission own = {name};
    const char *path = join(j, folder, name);
    if (is_same_file(path, j->folder))
        return;
    if (add_sources(j, path, 0, &own)) {
        own.folder = path;
    } else if (is_source(name)) {
        const char *bare = lmx_arena_copy(&j->memory, name, strlen(name) - 2);
        own.name =
            access(join(j, folder, bare), F_OK) == 0 || name[strlen(name) - 1] != 'c' ? name : bare;
        LMX_PUSH(own.sources, path);
    }
    LMX_PUSH(j->submissions, own);
}

static bool find_submissions(job *j, const char *folder, const char *assignment_path,
                             lmx_error *error)
{
    word_list names = {0};
    size_t sources = 0;
    if (!list_folder(j, folder, &names))
        return lmx_fail(error, "lmx: %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < names.count && i <= MOST_SUBMISSIONS; i++)
        if (!is_same_file(join(j, folder, names.at[i]), assignment_path))
            add_submission(j, folder, names.at[i]);
    free(names.at);
    for (size_t i = 0; i < j->submissions.count; i++)
        sources += j->submissions.at[i].sources.count;
    if (j->submissions.count > MOST_SUBMISSIONS)
        return lmx_fail(error, "lmx: %s has more than %d submissions, which is the limit", folder,
                        MOST_SUBMISSIONS);
    if (is_same_file(folder, j->folder))
        return lmx_fail(error, "lmx: -o names the folder of the submissions; choose another");
    return sources || lmx_fail(error, "lmx: %s has no .c file, and no folder with one", folder);
}

/* ---- Grading one ---- */

static bool compile(job *j, const submission *own, const char *plugin, lmx_text *why)
{
    const char *chosen = getenv("CC"), *compiler = chosen && *chosen ? chosen : "cc";
    const char *words[MOST_FILES + 20] = {compiler,       "-shared", "-fPIC", "-O1", "-I",
                                          j->work.folder, "-o",      plugin,  "-x",  "c"};
    const char **next = words;
    while (*next)
        next++;
    for (int i = 0; own->folder && i < 2; i++) {
        *next++ = "-I";
        *next++ = join(j, own->folder, i ? "include" : ".");
    }
    for (size_t i = 0; i < own->sources.count; i++)
        *next++ = own->sources.at[i];
    *next = "-lm";
    confinement limits = j->examiner.limits;
    limits.seconds += LEAST_COMPILING_SECONDS;
    int status = own->sources.count ? run_confined(words, &limits) : 0;
    if (!own->sources.count) {
        lmx_text_add(why, "There is no .c file to compile.");
    } else if (status) {
        lmx_text_add(why, status == CONFINED_TOO_SLOW ? "The compiler did not finish."
                                                      : "It does not compile:");
        quote_errors(&j->examiner, why);
    }
    return !why->count;
}

static bool compile_control(job *j, lmx_text *why)
{
    return compile(j, &(submission){.sources = {&j->header, 1}},
                   join(j, j->work.folder, "control.so"), why);
}

/* Whether the compiler has met a full or broken disk, and is not just quoting the student. */
static bool blames_disk(const submission *own, const char *said)
{
    static const int faults[] = {ENOSPC, EDQUOT, EIO, EROFS, ENFILE};
    bool blames = false;
    for (int i = 0; i < LMX_LENGTH(faults) && !blames; i++) {
        blames = strstr(said, strerror(faults[i]));
        for (size_t k = 0; blames && k < own->sources.count; k++) {
            lmx_text source = {0};
            source_read_file(own->sources.at[k], NULL, &source, &(lmx_error){0});
            blames = !strstr(lmx_text_string(&source), strerror(faults[i]));
            lmx_text_free(&source);
        }
    }
    return blames;
}

/* Before a failure costs points: whether the machine can do what is known to work. */
static bool machine_is_sound(job *j, const submission *own, const char *said, lmx_error *error)
{
    lmx_text why = {0};
    if (workplace_has_room(&j->work, error)) {
        if (blames_disk(own, said))
            lmx_text_add(&why, said);
        else if (compile_control(j, &why) &&
                 run_confined((const char *[]){j->examiner.lmx, "--version", NULL},
                              &j->examiner.limits))
            lmx_text_add(&why, "lmx cannot start itself");
        if (!why.count)
            return true;
        lmx_error_set(error, "%s", strchr(why.at, '\n') ? strchr(why.at, '\n') + 1 : why.at);
    }
    lmx_error_prepend(error, "\nlmx: the grading has stopped, and grades.csv is not written, "
                             "because of a fault of this machine: ");
    lmx_text_free(&why);
    j->is_stopped = true;
    return false;
}

static void add_lines(lmx_text *out, const char *indent, char *text)
{
    for (char *rest, *line = strtok_r(text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        lmx_text_add(out, indent);
        lmx_text_add_printable(out, line);
        lmx_text_add(out, "\n");
    }
}

static bool report_test(job *j, const char *folder, size_t index, test_report *report,
                        lmx_text *feedback, lmx_error *error)
{
    char name[40];
    snprintf(name, sizeof name, "failure-%zu.scn", index + 1);
    lmx_text_printf(feedback, "%-10s  %s\n", result_names[report->result],
                    j->assignment.tests.at[index].name);
    if (report->why.count)
        add_lines(feedback, "            ", report->why.at);
    if (!output_file_may_write(join(j, folder, name), error))
        return false;
    unlink(join(j, folder, name)); /* from an earlier grading */
    if (report->result != FAILED || !report->replay.count)
        return true;
    lmx_text_printf(feedback, "            See it with: lmx run --sim --load mine.so %s\n", name);
    return output_file_write(join(j, folder, name), report->replay.at, error);
}

static bool grade(job *j, size_t number, lmx_error *error)
{
    const submission *own = &j->submissions.at[number];
    const char *folder = join(j, join(j, j->folder, "feedback"), own->name);
    size_t count = j->assignment.tests.count;
    lmx_text details = {0}, why = {0}, name = {0};
    test_result results_of[ASSIGNMENT_MOST_TESTS], worst = PASSED;
    int points = 0;
    lmx_text_add_printable(&name, own->name);
    fprintf(stderr, "[%zu/%zu] %s ", number + 1, j->submissions.count, name.at);
    bool written = output_folder_make(folder, error),
         compiled = written && compile(j, own, j->examiner.plugin, &why);
    /* The fault may have passed by now, so a second try must fail too. */
    if (written && !compiled && (written = machine_is_sound(j, own, why.at, error))) {
        lmx_text_clear(&why);
        compiled = compile(j, own, j->examiner.plugin, &why);
    }
    if (why.count)
        add_lines(&details, "", why.at);
    for (size_t i = 0; i < count; i++) {
        test_report report =
            compiled && written
                ? run_test(&j->examiner, &j->assignment.tests.at[i], j->scenarios[i])
                : (test_report){FAILED};
        if (report.is_broken_off && (written = machine_is_sound(j, own, "", error))) {
            lmx_text_free(&report.why);
            lmx_text_free(&report.replay);
            report = run_test(&j->examiner, &j->assignment.tests.at[i], j->scenarios[i]);
        }
        results_of[i] = report.result;
        worst = report.result > worst ? report.result : worst;
        points += report.result == PASSED ? j->assignment.tests.at[i].points : 0;
        written = written && report_test(j, folder, i, &report, compiled ? &details : &why, error);
        fputs(!compiled || !written     ? ""
              : report.result == PASSED ? "."
              : report.result == FAILED ? "F"
                                        : "?",
              stderr);
        lmx_text_free(&report.why);
        lmx_text_free(&report.replay);
    }
    const char *result = compiled ? result_names[worst] : "does not compile";
    if (written)
        fprintf(stderr, " %s, %d of %d\n", result, points, j->out_of);
    j->passed += worst == PASSED;
    table_add(&j->grades, "%s", own->name);
    table_add(&j->grades, "%s", result);
    table_add(&j->grades, "%d", points);
    table_add(&j->grades, "%d", j->out_of);
    for (size_t i = 0; i < count; i++)
        table_add(&j->grades, "%s", result_names[results_of[i]]);

    lmx_text_clear(&why);
    lmx_text_printf(
        &why, "%s\n%s: %s, with %d of %d points\n\n%s%s", j->assignment.title, name.at, result,
        points, j->out_of, lmx_text_string(&details),
        compiled && worst == FAILED
            ? "\nBuild mine.so with: cc -shared -fPIC -I LIBMUTEX/include YOUR_FILE.c -o mine.so\n"
            : "");
    written = written && output_file_write(join(j, folder, "feedback.txt"), why.at, error);
    lmx_text_free(&details);
    lmx_text_free(&why);
    lmx_text_free(&name);
    return written;
}

/* ---- Grading all ---- */

static bool prepare(job *j, const char *lmx, lmx_error *error)
{
    const char *work = join(j, j->folder, ".work"), *header_folder = join(j, work, "libmutex");
    j->header = join(j, header_folder, "algorithm.h");
    j->examiner = (examiner){&j->assignment,
                             lmx,
                             join(j, work, "mine.so"),
                             join(j, work, "test.scn"),
                             {j->assignment.seconds, (size_t)j->assignment.mebibytes << 20,
                              join(j, work, "output"), join(j, work, "errors")}};
    for (const char *const *heading =
             (const char *[]){"student", "result", "points", "out_of", NULL};
         *heading; heading++)
        table_add(&j->grades, "%s", *heading);
    for (size_t i = 0; i < j->assignment.tests.count; i++)
        table_add(&j->grades, "%s", j->assignment.tests.at[i].name);
    table_end_row(&j->grades);
    if (!output_folder_make(j->folder, error) ||
        !output_folder_make(join(j, j->folder, "feedback"), error) ||
        !workplace_open(&j->work, work, error) || !output_folder_make(header_folder, error) ||
        !workplace_write(j->header, header_files[0].text, error))
        return false;
    /* So that a missing compiler is not held against every student. */
    lmx_text why = {0};
    bool works = compile_control(j, &why) ||
                 lmx_fail(error, "lmx: the C compiler does not work; install one, or set CC%s",
                          strchr(why.at, '\n') ? strchr(why.at, '\n') : "");
    lmx_text_free(&why);
    return works;
}

static bool grade_all(job *j, lmx_error *error)
{
    output_file file;
    for (size_t i = 0; i < j->submissions.count; i++)
        if (!grade(j, i, error))
            return false;
    if (!output_file_open(&file, join(j, j->folder, "grades.csv"), error))
        return false;
    table_write_csv(&j->grades, file.stream);
    if (!output_file_close(&file, true, error))
        return false;
    fprintf(
        results(),
        "%zu of %zu passed. The grades are in %s, and each student's feedback in %s/feedback.\n",
        j->passed, j->submissions.count, file.path, j->folder);
    return true;
}

static int run_grade(const options *o)
{
    const char *path = option_text(o, "assignment");
    job j = {.folder = option_text(o, "output") ? option_text(o, "output") : "grades"};
    lmx_error error = {"name the folder of the submissions, and give --assignment FILE"};
    if (!o->operands[0] || !path)
        return refuse_usage(&error);
    bool graded = read_assignment(&j, path, &error) &&
                  find_submissions(&j, o->operands[0], path, &error) &&
                  prepare(&j, o->argv[0], &error) && grade_all(&j, &error);
    if (j.is_stopped)
        print_error(&error);
    int status = j.is_stopped                      ? EXIT_INCOMPLETE
                 : !graded                         ? refuse(&error)
                 : j.passed == j.submissions.count ? EXIT_HELD
                                                   : EXIT_VIOLATED;
    workplace_close(&j.work);
    for (size_t i = 0; i < j.submissions.count; i++)
        free(j.submissions.at[i].sources.at);
    free(j.submissions.at);
    table_free(&j.grades);
    assignment_free(&j.assignment);
    lmx_arena_free(&j.memory);
    return status;
}

static const option own_options[] = {
    {"assignment", "FILE", "what is asked; or a shipped one, named as its algorithm"},
    {"output", "FOLDER", "for grades.csv and the feedback (default: grades)", 'o'},
    {0},
};

const command grade_command = {
    .name = "grade",
    .operands = "FOLDER",
    .purpose = "compile and test a class's algorithms, and write the grades",
    .about = "FOLDER has a .c file or a folder for each student. Their code runs with your rights.",
    .options = {own_options},
    .run = run_grade,
    .most_operands = 1,
};
