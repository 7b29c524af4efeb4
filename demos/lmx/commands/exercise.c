/* lmx exercise */
#include "base/random.h"
#include "check/model/intern.h"
#include "cli/output_file.h"
#include "cli/source.h"
#include "cli/status.h"
#include "formats/sheet.h"
#include "language/write.h"
#include "sim/play.h"
#include "sim/variants.h"
#include "trace/folder.h"

#include <errno.h>

enum { MOST_VARIANTS = 1000, MOST_ROWS = 300, MOST_PROCESSES = 32, USUAL_REQUESTS = 3 };
enum { LEAST_DRAWS = 1000, DRAWS_A_VARIANT = 60 };

typedef struct {
    size_t rows, steps, messages, entries;
} difficulty;

typedef struct {
    uint64_t seed;
    uint32_t level; /* the number of its difficulty */
} candidate;

typedef struct {
    scenario scenario;
    lmx_run run;
    sheet sheet;
    const char *folder;
    int64_t variants, seed;
    int requests, digits;
    int64_t saved_already; /* of the sheets, by an earlier call */
} job;

static bool read_asked(job *j, const char *list, lmx_error *error)
{
    static const char *const parts[] = {"clocks", "queues", "messages", "order", NULL};
    const lmx_algorithm *algorithm = j->scenario.spec.algorithm;
    if (!list)
        list = algorithm->traits & (LMX_STAMPS_REQUESTS | LMX_READS_CLOCK) ? "clocks,messages"
                                                                           : "messages,queues";
    if (!option_set("ask", list, parts, &j->sheet.asked, error))
        return false;
    if (j->sheet.asked & ASK_ORDER && !algorithm->request)
        return lmx_fail(error, "%s is no lock, so it has no order of entry", algorithm->name);
    return j->sheet.asked || lmx_fail(error, "--ask takes any of clocks,queues,messages,order");
}

static bool read_options(job *j, const options *o, lmx_error *error)
{
    int format = 0;
    j->folder = option_text(o, "output");
    j->sheet = (sheet){&j->scenario, &j->run, .is_key = option_text(o, "key")};
    if (!read_asked(j, option_text(o, "ask"), error) ||
        !option_choice(o, "format", (const char *[]){"text", "tex", NULL}, &format, error) ||
        !option_number(o, "variants", 1, MOST_VARIANTS, &j->variants, error) ||
        !option_number(o, "seed", 0, INT64_MAX, &j->seed, error))
        return false;
    j->sheet.as_latex = format;
    j->digits = snprintf(NULL, 0, "%lld", (long long)j->variants);
    if (j->variants && !j->folder)
        j->folder = "sheets";
    for (size_t i = 0; i < j->scenario.steps.count; i++)
        j->requests += j->scenario.steps.at[i].verb == DO_REQUEST;
    j->requests = j->requests ? j->requests : USUAL_REQUESTS;
    j->requests = j->requests < j->scenario.size ? j->requests : j->scenario.size;
    if (j->scenario.size > MOST_PROCESSES)
        return lmx_fail(error, "a sheet has at most %d processes", MOST_PROCESSES);
    return j->scenario.spec.algorithm->request || (o->operands[0] && !j->variants) ||
           lmx_fail(
               error,
               "only locks have random sheets; for %s, name a scenario and leave out --variants",
               j->scenario.spec.algorithm->name);
}

static bool simulate(job *j, lmx_error *error)
{
    world w;
    if (j->sheet.asked & ASK_ORDER && !scenario_end_plainly(&j->scenario, error))
        return false;
    run_free(&j->run);
    bool ran = world_simulate(&w, &j->scenario, &j->run, error);
    world_close(&w);
    return ran &&
           (sheet_rows(&j->sheet) <= MOST_ROWS ||
            lmx_fail(error, "lmx: a sheet has at most %d steps, and this run has more", MOST_ROWS));
}

static bool draw(job *j, uint64_t seed, lmx_error *error)
{
    return scenario_draw(&j->scenario, j->requests, seed, error) && simulate(j, error);
}

static difficulty difficulty_of(const job *j)
{
    difficulty own = {sheet_rows(&j->sheet)};
    for (size_t i = 0; i < j->run.log.events.count; i++) {
        const lmx_event *event = &j->run.log.events.at[i];
        own.steps += lmx_is_input(event);
        own.messages += event->kind == LMX_EVENT_SEND;
        own.entries += event->kind == LMX_EVENT_ENTER;
    }
    return own;
}

/* Draws many different runs, and takes its sheets from the difficulty that most of them have. */
static bool choose_seeds(job *j, uint64_t *seeds, lmx_error *error)
{
    size_t draws = LEAST_DRAWS + DRAWS_A_VARIANT * (size_t)j->variants, best = 0, count = 0;
    candidate *candidates = lmx_allocate(draws, sizeof *candidates);
    int64_t *at_level = lmx_allocate(draws, sizeof *at_level);
    intern_set texts = {0}, levels = {0};
    lmx_text text = {0};
    bool valid = true;
    for (size_t i = 0; i < draws && at_level[best] < j->variants; i++) {
        uint64_t seed = lmx_scramble(lmx_scramble((uint64_t)j->seed) + i);
        if (!(valid = draw(j, seed, error)))
            break;
        lmx_text_clear(&text);
        scenario_write(&text, &j->scenario);
        difficulty own = difficulty_of(j);
        if (intern(&texts, text.at, text.count) < count)
            continue;
        uint32_t level = intern(&levels, &own, sizeof own);
        candidates[count++] = (candidate){seed, level};
        best = ++at_level[level] > at_level[best] ? level : best;
    }
    for (size_t i = 0, taken = 0; i < count; i++)
        if (candidates[i].level == best)
            seeds[taken++] = candidates[i].seed;
    valid = valid && (at_level[best] == j->variants ||
                      lmx_fail(error,
                               "lmx: there are only about %lld different sheets of equal "
                               "difficulty; take more processes",
                               (long long)at_level[best]));
    intern_free(&texts);
    intern_free(&levels);
    lmx_text_free(&text);
    free(candidates);
    free(at_level);
    return valid;
}

/* ---- The folder ---- */

static const char *path_of(const job *j, const char *kind, const char *ending, lmx_text *path)
{
    lmx_text_clear(path);
    lmx_text_printf(path, "%s/%s", j->folder, kind);
    if (j->sheet.number)
        lmx_text_printf(path, "-%0*d", j->digits, j->sheet.number);
    lmx_text_printf(path, ".%s", ending);
    return path->at;
}

static void write_scenario(const job *j, lmx_text *text)
{
    if (j->sheet.number)
        lmx_text_printf(text, "title Exercise %0*d\n", j->digits, j->sheet.number);
    else
        lmx_text_add(text, "title Exercise sheet\n");
    scenario_write(text, &j->scenario);
}

/* The sheet, its key and its scenario. */
static bool save(job *j, lmx_error *error)
{
    lmx_text path = {0}, text = {0};
    bool saved = true;
    for (int is_key = 0; is_key <= 1 && saved; is_key++) {
        output_file file;
        j->sheet.is_key = is_key;
        path_of(j, is_key ? "key" : "sheet", j->sheet.as_latex ? "tex" : "txt", &path);
        if ((saved = output_file_open(&file, path.at, error))) {
            sheet_write(&j->sheet, file.stream);
            saved = output_file_close(&file, true, error);
        }
    }
    write_scenario(j, &text);
    saved = saved && output_file_write(path_of(j, "sheet", "scn", &path), text.at, error);
    lmx_text_free(&path);
    lmx_text_free(&text);
    return saved;
}

static bool count_if_saved(job *j, lmx_error *error)
{
    lmx_text path = {0}, text = {0};
    write_scenario(j, &text);
    char *saved = lmx_allocate(text.count + 2, 1);
    FILE *in = fopen(path_of(j, "sheet", "scn", &path), "r");
    j->saved_already += in && fread(saved, 1, text.count + 1, in) && strcmp(saved, text.at) == 0;
    if (in)
        fclose(in);
    free(saved);
    lmx_text_free(&path);
    lmx_text_free(&text);
    return true;
}

/* Visits the sheet of each seed. With no seeds, it visits the one run that the job has. */
static bool each_sheet(job *j, const uint64_t *seeds, bool (*visit)(job *, lmx_error *),
                       lmx_error *error)
{
    bool valid = seeds || visit(j, error);
    for (int number = 1; valid && seeds && number <= j->variants; number++) {
        j->sheet.number = number;
        valid = draw(j, seeds[number - 1], error) && visit(j, error);
    }
    return valid;
}

/* Such as "key-03.tex", and the "key-03.pdf" that was made of it. */
static bool is_of_exam(const char *name)
{
    size_t kind = strncmp(name, "sheet", 5) == 0 ? 5 : strncmp(name, "key", 3) == 0 ? 3 : 0;
    const char *rest = name + kind;
    rest += *rest == '-' ? 1 + strspn(rest + 1, "0123456789") : 0;
    return kind &&
           lmx_choice_index(rest, (const char *[]){".txt", ".tex", ".scn", ".pdf", NULL}) >= 0;
}

/* The same exam may be saved again, as in another format. Any other is set aside whole. */
static bool make_room(job *j, const uint64_t *seeds, lmx_error *error)
{
    DIR *folder = opendir(j->folder);
    lmx_text path = {0};
    int64_t files = 0, scenarios = 0;
    if (!folder)
        return output_folder_make(j->folder, error);
    bool valid = each_sheet(j, seeds, count_if_saved, error);
    for (const struct dirent *entry; valid && (entry = readdir(folder));) {
        if (!is_of_exam(entry->d_name))
            continue;
        files++;
        scenarios += strstr(entry->d_name, ".scn") != NULL;
        lmx_text_clear(&path);
        lmx_text_printf(&path, "%s/%s", j->folder, entry->d_name);
        if (!(valid = output_file_may_write(path.at, error)))
            lmx_error_prepend(error, "lmx: ");
    }
    if (valid && files &&
        (scenarios != j->saved_already || scenarios != (seeds ? j->variants : 1))) {
        int number = lmx_folder_set_aside(folder, is_of_exam);
        valid = number || lmx_fail(error, "lmx: cannot set aside the sheets in %s: %s", j->folder,
                                   strerror(errno));
        if (valid)
            fprintf(stderr, "lmx: the sheets that were in %s are now in %s/earlier-%d\n", j->folder,
                    j->folder, number);
    }
    closedir(folder);
    lmx_text_free(&path);
    return valid;
}

static bool make_sheets(job *j, bool has_steps, lmx_error *error)
{
    uint64_t *seeds = j->variants ? lmx_allocate((size_t)j->variants, sizeof *seeds) : NULL;
    bool made = (seeds       ? choose_seeds(j, seeds, error)
                 : has_steps ? simulate(j, error)
                             : draw(j, (uint64_t)j->seed, error)) &&
                (!j->folder || (make_room(j, seeds, error) && each_sheet(j, seeds, save, error)));
    free(seeds);
    if (made && !j->folder)
        sheet_write(&j->sheet, results());
    if (!made || !j->folder)
        return made;
    difficulty own = difficulty_of(j);
    size_t count = j->variants ? (size_t)j->variants : 1;
    fprintf(results(),
            "%zu sheet%s in %s, each with its key and its scenario: %zu steps listed, %zu messages "
            "in the run.\n",
            count, lmx_plural(count), j->folder, own.rows, own.messages);
    return true;
}

static int run_exercise(const options *o)
{
    job j = {.seed = 1};
    lmx_error error;
    int status = !source_setup(o, &j.scenario, &error)      ? refuse(&error)
                 : !read_options(&j, o, &error)             ? refuse_usage(&error)
                 : !make_sheets(&j, o->operands[0], &error) ? refuse(&error)
                                                            : EXIT_HELD;
    run_free(&j.run);
    scenario_free(&j.scenario);
    return status;
}

static const option own_options[] = {
    {"ask", "WHAT", "any of clocks,queues,messages,order"},
    {"key", NULL, "print the answers"},
    {"variants", "COUNT", "so many random sheets of equal difficulty"},
    {"seed", "S", "chooses those (default: 1)"},
    {"format", "FORMAT", "text or tex"},
    {"output", "FOLDER", "save sheets, keys and scenarios there (for --variants: sheets)", 'o'},
    {0},
};

const command exercise_command = {
    .name = "exercise",
    .operands = "SCENARIO",
    .purpose = "a sheet with blanks to fill in, and its answer key",
    .about = "Without a scenario, give --algorithm and --processes for a random run.",
    .options = {setup_options, own_options},
    .run = run_exercise,
    .most_operands = 1,
};
