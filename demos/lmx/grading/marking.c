#include "grading/marking.h"

#include "cli/output_file.h"
#include "cli/source.h"
#include "grading/walls.h"

#include <errno.h>
#include <unistd.h>

const char *const result_names[] = {"pass", "incomplete", "fail"};

typedef struct {
    const grading *grading;
    const submission *own; /* may be NULL */
    const char *room, *feedback;
    examiner examiner;
    mark *mark;
    lmx_text details;
    lmx_error *error;
} marking;

const char *mark_result(const mark *m)
{
    return m->is_built ? result_names[m->worst] : m->is_refused ? "not graded" : "does not compile";
}

/* ---- The room that it runs in ---- */

static const char *in_room(marking *k, const char *name)
{
    return word(&k->examiner.memory, "%s/%s", k->room, name);
}

static bool add_submission(marking *k)
{
    examiner *e = &k->examiner;
    const char *path = path_resolved(k->own->path, &e->memory), *name = "handed-in";
    if (!path)
        return true; /* a link to nothing has no sources */
    if (!k->grading->is_unconfined) {
        walls_show(&e->limits.walls, path,
                   k->own->file ? word(&e->memory, "%s/%s", name, k->own->file) : name, &e->memory);
        return true;
    }
    if (k->own->file && !output_folder_make(in_room(k, name), k->error))
        return false;
    name = k->own->file ? word(&e->memory, "%s/%s", name, k->own->file) : name;
    return symlink(path, in_room(k, name)) == 0 ||
           lmx_fail(k->error, "lmx: cannot make a link in %s: %s", k->room, strerror(errno));
}

static bool open_room(marking *k, int slot)
{
    const grading *g = k->grading;
    examiner *e = &k->examiner;
    *e = (examiner){&g->assignment, g->scenarios, g->lmx};
    k->room = word(&e->memory, "%s/%d", g->work.folder, slot);
    workplace_remove(k->room);
    e->given = in_room(k, "given");
    e->limits = (confinement){g->assignment.seconds, (size_t)g->assignment.mebibytes << 20,
                              in_room(k, "work"), in_room(k, "output"), in_room(k, "errors")};
    if (!output_folder_make(k->room, k->error) || !output_folder_make(e->given, k->error) ||
        !output_folder_make(in_room(k, "given/libmutex"), k->error) ||
        !output_folder_make(e->limits.folder, k->error))
        return false;
    if (!g->is_unconfined) {
        const char *tools[] = {g->lmx, g->grader->compiler(),
                               "make", getenv("PYTHON") ? getenv("PYTHON") : "python3",
                               "cc",   NULL};
        walls_begin(&e->limits.walls, tools,
                    (const char *[]){g->class_folder, g->grades_folder, NULL}, &e->memory);
        walls_show(&e->limits.walls, e->given, "given", &e->memory);
        walls_show(&e->limits.walls, e->limits.folder, "work", &e->memory);
    }
    return !k->own || add_submission(k);
}

static void close_room(marking *k)
{
    workplace_remove(k->room);
    free(k->examiner.limits.walls.at);
    lmx_arena_free(&k->examiner.memory);
    lmx_text_free(&k->details);
}

/* ---- Faults of the machine ---- */

static bool lmx_starts(const examiner *e)
{
    return run_confined((const char *[]){e->lmx, "--version", NULL}, &e->limits) == 0;
}

static const char *after_heading(const lmx_text *why)
{
    const char *end = strchr(lmx_text_string(why), '\n');
    return end ? end + 1 : lmx_text_string(why);
}

bool marking_is_possible(const grading *g, lmx_error *error)
{
    marking k = {g, .error = error};
    lmx_text why = {0};
    bool works = open_room(&k, 0);
    if (works && !g->is_unconfined && !lmx_starts(&k.examiner)) {
        quote_errors(&k.examiner, &why);
        works = lmx_fail(error,
                         "lmx: the students' code cannot be confined here. Install bubblewrap "
                         "(`make setup` does), or add --unconfined to run it with your own "
                         "rights.\n%.400s",
                         after_heading(&why));
    }
    works = works && (g->grader->control(&k.examiner, &why) ||
                      lmx_fail(error, "lmx: the C compiler does not work: %s%s\n%.600s",
                               g->grader->compiler(), g->is_unconfined ? "" : ", inside bubblewrap",
                               after_heading(&why)));
    lmx_text_free(&why);
    close_room(&k);
    return works;
}

/* Whether a plug-in's compiler has met a full or broken disk, and is not just quoting it. */
static bool blames_disk(marking *k, const char *said)
{
    static const int faults[] = {ENOSPC, EDQUOT, EIO, EROFS, ENFILE};
    const submission *own = k->own;
    bool blames = false;
    for (int i = 0; i < LMX_LENGTH(faults) && !blames && own->sources.count; i++) {
        blames = strstr(said, strerror(faults[i]));
        for (size_t s = 0; blames && s < own->sources.count; s++) {
            lmx_text source = {0};
            source_read_file(
                word(&k->examiner.memory, "%s%s", own->path, own->file ? "" : own->sources.at[s]),
                NULL, &source, &(lmx_error){0});
            blames = !strstr(lmx_text_string(&source), strerror(faults[i]));
            lmx_text_free(&source);
        }
    }
    return blames;
}

/* Before a failure costs points: whether the machine can do what is known to work. That is tried
 * in a new room, since the student's code may have spoilt its own. */
static bool machine_is_sound(marking *k, int slot, const lmx_text *said)
{
    marking other = {k->grading, .error = k->error};
    lmx_text why = {0};
    bool is_sound = open_room(&other, -1 - slot) && workplace_has_room(&k->grading->work, k->error);
    if (is_sound && (k->examiner.lacks_tool || blames_disk(k, lmx_text_string(said))))
        is_sound = lmx_fail(k->error, "%s", after_heading(said));
    else if (is_sound && !k->grading->grader->control(&other.examiner, &why))
        is_sound = lmx_fail(k->error, "%s", after_heading(&why));
    else if (is_sound && !lmx_starts(&other.examiner))
        is_sound = lmx_fail(k->error, "lmx cannot start itself");
    k->mark->is_machine_at_fault = !is_sound;
    lmx_text_free(&why);
    close_room(&other);
    return is_sound;
}

/* ---- Feedback ---- */

static void add_lines(lmx_text *out, const char *indent, char *text)
{
    for (char *rest, *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        lmx_text_add(out, indent);
        lmx_text_add_printable(out, line);
        lmx_text_add(out, "\n");
    }
}

/* With no text, it only removes that of an earlier grading. */
static bool hand_back(marking *k, const char *name, const char *text)
{
    const char *path = word(&k->examiner.memory, "%s/%s", k->feedback, name);
    if (!output_file_may_write(path, k->error))
        return false;
    unlink(path);
    return !text || output_file_write(path, text, k->error);
}

static bool report_test(marking *k, size_t index, test_report *report)
{
    const grading *g = k->grading;
    if (k->mark->is_built) {
        lmx_text_printf(&k->details, "%-10s  %s\n", result_names[report->result],
                        g->assignment.tests.at[index].name);
        add_lines(&k->details, "            ", report->why.at);
        add_lines(&k->details, "            ", report->replay.at);
    }
    return hand_back(
        k, word(&k->examiner.memory, "failure-%zu.%s", index + 1, g->grader->evidence_ending),
        report->replay.count && report->evidence.count ? report->evidence.at : NULL);
}

static bool write_feedback(marking *k)
{
    const grading *g = k->grading;
    bool has_failed = k->mark->is_built && k->mark->worst != PASSED;
    lmx_text text = {0};
    lmx_text_printf(&text, "%s\n", g->assignment.title);
    lmx_text_add_printable(&text, k->own->name);
    lmx_text_printf(&text, ": %s, with %d of %d points\n\n%s", mark_result(k->mark),
                    k->mark->points, g->out_of, lmx_text_string(&k->details));
    if (has_failed)
        lmx_text_printf(&text, "\n%s\n", g->grader->advice);
    bool written = hand_back(k, "rules.txt", has_failed ? k->examiner.rules : NULL) &&
                   hand_back(k, "feedback.txt", text.at);
    lmx_text_free(&text);
    return written;
}

/* ---- Grading. A fault of the machine may have passed, so a second try must fail too. ---- */

static void forget(test_report *report)
{
    lmx_text_free(&report->why);
    lmx_text_free(&report->evidence);
    lmx_text_free(&report->replay);
    *report = (test_report){FAILED};
}

static bool build(marking *k, int slot)
{
    lmx_text why = {0};
    bool goes_on = true;
    k->mark->is_built = k->grading->grader->build(&k->examiner, k->own, &why);
    if (!k->mark->is_built && (goes_on = machine_is_sound(k, slot, &why))) {
        lmx_text_clear(&why);
        k->mark->is_built = k->grading->grader->build(&k->examiner, k->own, &why);
    }
    k->mark->is_refused = k->examiner.is_refused;
    add_lines(&k->details, "", why.at);
    lmx_text_add(&k->details, k->mark->is_built && why.count ? "\n" : "");
    lmx_text_free(&why);
    return goes_on;
}

static bool test(marking *k, int slot, size_t index)
{
    const grading *g = k->grading;
    test_report report = {FAILED};
    bool goes_on = true;
    if (k->mark->is_built)
        g->grader->test(&k->examiner, index, &report);
    if (report.is_broken_off && (goes_on = machine_is_sound(k, slot, &(lmx_text){0}))) {
        forget(&report);
        g->grader->test(&k->examiner, index, &report);
    }
    k->mark->results[index] = report.result;
    k->mark->worst = report.result > k->mark->worst ? report.result : k->mark->worst;
    k->mark->points += report.result == PASSED ? g->assignment.tests.at[index].points : 0;
    goes_on = goes_on && report_test(k, index, &report);
    forget(&report);
    return goes_on;
}

bool mark_submission(const grading *g, int slot, const submission *own, mark *m, lmx_error *error)
{
    marking k = {g, own, .mark = m, .error = error};
    bool goes_on = open_room(&k, slot);
    m->is_machine_at_fault = !goes_on;
    k.feedback = word(&k.examiner.memory, "%s/feedback/%s", g->grades_folder, own->name);
    goes_on = goes_on && output_folder_make(k.feedback, error) && build(&k, slot);
    for (size_t i = 0; goes_on && i < g->assignment.tests.count; i++)
        goes_on = test(&k, slot, i);
    m->is_done = goes_on && write_feedback(&k);
    close_room(&k);
    return m->is_done;
}
