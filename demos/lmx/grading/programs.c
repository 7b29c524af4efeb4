/* Grades a plain MPI program, with `lmx explore`. */
#include "grading/examiner.h"

#include "cli/source.h"
#include "cli/status.h"

#include <stdio.h>

#ifndef LMX_MPICC
#define LMX_MPICC "mpicc"
#define LMX_MPICXX "mpicxx"
#endif

#define SCRIPT "sh", "../given/program.sh"

enum { LONGEST_VERDICT = 20000, LARGEST_PAGE = 32 << 20 };

static const char *compiler(void)
{
    return LMX_MPICC;
}

/* Returns whether that was all of it. */
static bool read_output(const examiner *e, size_t most, lmx_text *out)
{
    char bytes[BUFSIZ];
    FILE *in = fopen(e->limits.output, "r");
    lmx_text_add(out, "");
    for (size_t count; in && out->count <= most && (count = fread(bytes, 1, sizeof bytes, in));)
        lmx_text_add_bytes(out, bytes, count);
    if (in)
        fclose(in);
    return out->count <= most;
}

static bool control(examiner *e, lmx_text *why)
{
    return examiner_give(e, "program.sh", grading_files[0].text, why) &&
           examiner_give(e, "control.c",
                         "#include <mpi.h>\n"
                         "int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n",
                         why) &&
           !examiner_build(e, (const char *[]){SCRIPT, "control", LMX_MPICC, e->lmx, NULL}, why);
}

static bool take_patterns(rulebook *book, const char *path, assignment *own, lmx_error *error)
{
    const char *name = strrchr(path, '/') + 1;
    lmx_text text = {0};
    int line = 0;
    bool valid = source_read_file(path, NULL, &text, error) &&
                 assignment_parse_rules(own, name, lmx_text_string(&text), text.count, error);
    if (valid && !(valid = rulebook_take_patterns(book, &own->rules, &line, error)))
        lmx_error_prepend(error, "%s:%d: ", name, line);
    lmx_text_free(&text);
    return valid;
}

/* `path` is that of the student's own, or NULL. */
static bool choose_rules(examiner *e, const char *path, lmx_text *why)
{
    rulebook book = e->assignment->rules;
    assignment theirs = {0};
    lmx_error error;
    lmx_text text = {0};
    bool valid = !path || take_patterns(&book, path, &theirs, &error);
    if ((e->is_refused = !valid))
        lmx_text_printf(why, "The rules cannot be used:\n%s", error.text);
    if (book.lock_count && !book.entries.bound)
        book.entries.bound = "1";
    rulebook_write(&book, &text);
    e->rules = lmx_arena_string(&e->memory, text.at);
    lmx_text_free(&text);
    assignment_free(&theirs);
    return valid && examiner_give(e, "rules.txt", e->rules, why);
}

/* Reads what program.sh has printed. */
static void read_build(examiner *e, const submission *own, word_list *other_folders,
                       lmx_text *notes)
{
    lmx_text said = {0};
    char *rest;
    read_output(e, LONGEST_VERDICT, &said);
    e->folder = lmx_arena_string(&e->memory, strtok_r(said.at, "\n", &rest));
    e->command = lmx_arena_string(&e->memory, strtok_r(NULL, "\n", &rest));
    for (const char *line; (line = strtok_r(NULL, "\n", &rest));)
        if (*line == '.')
            LMX_PUSH(*other_folders, word(&e->memory, "%s%s", own->path, line + 1));
        else
            lmx_text_printf(notes, "%s\n", line);
    lmx_text_free(&said);
}

static bool build(examiner *e, const submission *own, lmx_text *why)
{
    const assignment *a = e->assignment;
    const char *words[] = {
        SCRIPT, "build", LMX_MPICC, LMX_MPICXX, a->build ? a->build : "", a->run ? a->run : "",
        NULL};
    if (!examiner_give(e, "program.sh", grading_files[0].text, why))
        return false;
    int status = examiner_build(e, words, why);
    e->lacks_tool |= status == BUILD_LACKS_TOOL;
    if (status)
        return false;
    word_list other_folders = {0};
    lmx_text notes = {0};
    read_build(e, own, &other_folders, &notes);
    if (!e->command)
        lmx_text_add(why, "The build has made no program.");
    const char *rules = submission_rules(own, &other_folders, &e->memory);
    bool is_ready = e->command && choose_rules(e, rules, why);
    if (is_ready && rules)
        lmx_text_printf(why, "%sJudged with the patterns of %s:\n%s", lmx_text_string(&notes),
                        rules + strlen(own->path) + 1, e->rules);
    else if (is_ready)
        lmx_text_printf(why, "%sJudged with the assignment's patterns", lmx_text_string(&notes));
    lmx_text_free(&notes);
    free(other_folders.at);
    return is_ready;
}

static void add_option(word_list *words, const char *name, const char *value)
{
    if (!value)
        return;
    LMX_PUSH(*words, name);
    LMX_PUSH(*words, value);
}

/* Adds the options that a replay needs too. */
static void add_setting(examiner *e, const assignment_test *test, word_list *words)
{
    add_option(words, "-n", word(&e->memory, "%d", test->size));
    add_option(words, "--time", test->time);
    add_option(words, "--max-delay", test->longest_delay);
    if (test->has_no_buffering)
        LMX_PUSH(*words, "--no-buffering");
}

static int explore(examiner *e, const assignment_test *test)
{
    const char *start[] = {SCRIPT, "run",     e->folder, e->command,
                           e->lmx, "explore", "--quiet", "--width=1000"};
    word_list words = {0};
    for (int i = 0; i < LMX_LENGTH(start); i++)
        LMX_PUSH(words, start[i]);
    add_setting(e, test, &words);
    add_option(&words, "--runs", word(&e->memory, "%d", test->runs));
    LMX_PUSH(words, NULL);
    int status = run_confined(words.at, &e->limits);
    free(words.at);
    return status;
}

static void keep_evidence(examiner *e, size_t index, long seed, test_report *report)
{
    const char *words[] = {e->lmx, "show", "trace", "--format=html", NULL};
    word_list setting = {0};
    if (run_confined(words, &e->limits) >= 0 && !read_output(e, LARGEST_PAGE, &report->evidence))
        lmx_text_clear(&report->evidence);
    if (report->evidence.count)
        lmx_text_printf(&report->replay, "See it in failure-%zu.html.\n", index + 1);
    lmx_text_add(&report->replay, "Replay it with: lmx explore");
    add_setting(e, &e->assignment->tests.at[index], &setting);
    for (size_t i = 0; i < setting.count; i++)
        lmx_text_printf(&report->replay, " %s", setting.at[i]);
    lmx_text_printf(&report->replay, " --rules rules.txt --seed %ld --runs 1 -- %s", seed,
                    e->command);
    free(setting.at);
}

/* Adds what went to standard error, but not the lines of progress, which depend on the load. */
static void add_complaints(const examiner *e, lmx_text *why)
{
    lmx_text all = {0};
    quote_errors(e, &all);
    for (char *rest, *line = all.at ? strtok_r(all.at, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        if (!strstr(line, " runs have passed"))
            lmx_text_printf(why, "%s\n", line);
    lmx_text_free(&all);
}

static void test(examiner *e, size_t index, test_report *report)
{
    static const char seeded[] = "That was the run with seed ";
    const assignment_test *own = &e->assignment->tests.at[index];
    lmx_text said = {0};
    e->limits.seconds = assignment_explore_seconds(e->assignment, own);
    int status = explore(e, own);
    read_output(e, LARGEST_PAGE, &said);
    char *seed = strstr(said.at, seeded);
    if (status == EXIT_HELD &&
        strstr(said.at, word(&e->memory, "No failure in %d run", own->runs))) {
        report->result = PASSED;
    } else if (status > 0 && seed) {
        long number = strtol(seed + strlen(seeded), NULL, 10);
        report->result = status == EXIT_INCOMPLETE ? UNFINISHED : FAILED;
        add_complaints(e, &report->why);
        *seed = '\0';
        lmx_text_printf(&report->why, "%.*s", LONGEST_VERDICT, said.at);
        keep_evidence(e, index, number, report);
    } else {
        report_no_verdict(e, status, report);
        if (status != EXIT_BAD_INPUT)
            report->result = UNFINISHED; /* lmx has stopped, which says nothing of the program */
        if (status == CONFINED_TOO_SLOW) {
            lmx_text_add(&report->why, "\n");
            add_complaints(e, &report->why);
        }
    }
    e->limits.seconds = e->assignment->seconds;
    lmx_text_free(&said);
}

const grader program_grader = {
    "html",   "rules.txt is beside this file. Build with -g to see the lines in a replay.",
    compiler, control,
    build,    test};
