/* lmx step. A session is a growing scenario, which is played anew after each line. */
#include "cli/output_file.h"
#include "cli/source.h"
#include "cli/status.h"
#include "formats/output.h"
#include "formats/summary.h"
#include "language/parse.h"
#include "language/words.h"
#include "language/write.h"
#include "render/phrase.h"
#include "sim/choices.h"
#include "sim/expectations.h"
#include "sim/play.h"

#include <unistd.h>

#define HELP                                                                                       \
    "  3              take choice 3; Enter takes the first, or redoes what was undone\n"           \
    "  drop 3         lose the message of choice 3; \"duplicate 3\" copies it\n"                   \
    "  crash P1       or any other scenario line\n"                                                \
    "  advance 2      let virtual time take two steps\n"                                           \
    "  undo, restart  take back one line, or all\n"                                                \
    "  run            go on to the end, and judge the run\n"                                       \
    "  save FILE      write all of this as a scenario\n"                                           \
    "  quit\n"

typedef struct {
    output output;
    const char *loaded_from;
    lmx_text setup, script;
    /* The scenario's timed lines outlast any undo. Once the session has left the scenario's own
     * path, they may become impossible, so then each is a "maybe". */
    lmx_text timed, timed_maybe;
    LMX_ARRAY(const char *) own_path;
    LMX_ARRAY(const char *) lines; /* those past `played` have been undone */
    LMX_ARRAY(const char *) choices;
    size_t played, shown; /* lines, and events */
    lmx_arena memory;
    bool failed;
    lmx_error error;
} session;

static void write_processes(terminal *f, const world *w)
{
    static const char *const phases[] = {"idle", "waiting", "INSIDE"};
    for (int rank = 0; rank < w->scenario->size; rank++) {
        const actor *a = &w->processes[rank].actor;
        lmx_text object = {0}, words = {0};
        lmx_narrator_variables(&a->narrator, &object);
        phrase_variables(&words, object.at, false);
        terminal_printf(f, BOLD, "  %s", w->scenario->names[rank]);
        terminal_printf(f, PLAIN, "  %-8s clock %-3llu ",
                        a->crashed                   ? "crashed"
                        : a->node.algorithm->request ? phases[a->node.self.phase]
                        : a->node.self.phase         ? "ACTIVE"
                                                     : "",
                        (unsigned long long)a->clock);
        terminal_hang(f);
        terminal_add(f, PLAIN, lmx_text_string(&words));
        terminal_end(f);
        lmx_text_free(&object);
        lmx_text_free(&words);
    }
}

static void offer_choices(session *s, world *w)
{
    terminal f = {results(), s->output.width, s->output.coloured, w->run->locks.at,
                  palette_of(w->run)};
    choice_list list = world_choices(w);
    terminal_end(&f);
    write_processes(&f, w);
    terminal_end(&f);
    s->choices.count = 0;
    for (size_t i = 0; i < list.count; i++) {
        lmx_text line = {0};
        scenario_write_step(&line, w->scenario, &list.at[i].step);
        LMX_PUSH(s->choices, lmx_arena_string(&s->memory, line.at));
        terminal_printf(&f, PLAIN, "%3zu  %s", i + 1, line.at);
        terminal_add(&f, FAINT, list.at[i].overtakes ? "  (overtakes)" : "");
        terminal_end(&f);
        lmx_text_free(&line);
    }
    free(list.at);
    terminal_free(&f);
}

static void present(session *s, world *w, bool finished)
{
    run_verdict verdict;
    output how = s->output;
    how.hidden = finished ? 0 : HIDE_SUMMARY;
    w->run->interrupted = !finished;
    run_link(w->run);
    verify_run(w->run, &verdict);
    check_expectations(w->scenario, w->run, w->expected_at, &verdict);
    how.format->render(&(rendering){results(), &how, w->run, &verdict, s->shown}, &s->error);
    for (int which = 0; which < PROPERTY_SERVICE && !finished; which++)
        if (verdict.locks[0].findings[which].verdict == VIOLATED)
            fprintf(results(), "\n%s VIOLATED: %s\n", property_names[which],
                    verdict.locks[0].findings[which].text);
    s->failed = finished && verdict_has_failure(&verdict);
    verdict_free(&verdict);
    if (finished)
        return;
    s->shown = w->run->log.events.count;
    offer_choices(s, w);
}

typedef enum { QUIETLY, SHOWING, TO_THE_END } play_mode;

static size_t lines_on_own_path(const session *s)
{
    size_t same = 0;
    while (same < s->played && same < s->own_path.count &&
           strcmp(s->lines.at[same], s->own_path.at[same]) == 0)
        same++;
    return same;
}

static bool has_keyword(const char *line, step_verb verb)
{
    word_reader words = {.at = line};
    bool has = words_accept(&words, scenario_keyword(verb));
    words_close(&words);
    return has;
}

/* What is typed after time has passed stands after a "branch", so that it cannot change the past.
 * The scenario's timed lines stand before the first. */
static void write_script(session *s)
{
    size_t own = lines_on_own_path(s);
    const char *timed =
        lmx_text_string(own == s->played && own == s->own_path.count ? &s->timed : &s->timed_maybe);
    bool is_open = false;
    lmx_text_clear(&s->script);
    lmx_text_add(&s->script, s->setup.at);
    for (size_t i = 0; i < s->played; i++) {
        bool is_branch = has_keyword(s->lines.at[i], DO_BRANCH);
        if (is_branch || (is_open && i >= own)) {
            lmx_text_printf(&s->script, "%s%s", timed, is_branch ? "" : "branch\n");
            timed = "";
            is_open = false;
        }
        lmx_text_printf(&s->script, "%s\n", s->lines.at[i]);
        is_open |= has_keyword(s->lines.at[i], DO_ADVANCE);
    }
    lmx_text_add(&s->script, timed);
}

static bool play(session *s, play_mode mode)
{
    scenario parsed;
    write_script(s);
    bool valid = scenario_parse(&parsed, NULL, s->script.at, s->script.count,
                                (scenario_overrides){.loaded_from = s->loaded_from}, &s->error);
    if (valid) {
        world w;
        lmx_run run;
        valid = world_open(&w, &parsed, &run, &s->error) && world_play(&w, &s->error) &&
                (mode != TO_THE_END || world_finish(&w, &s->error));
        if (valid && mode == QUIETLY)
            s->shown = run.log.events.count;
        else if (valid)
            present(s, &w, mode == TO_THE_END);
        world_close(&w);
        run_free(&run);
    }
    scenario_free(&parsed);
    return valid;
}

static bool add_line(session *s, const char *line)
{
    size_t known = s->lines.count;
    const char *undone = s->played < known ? s->lines.at[s->played] : NULL;
    LMX_RESERVE(s->lines, s->played + 1);
    s->lines.at[s->played++] = lmx_arena_string(&s->memory, line);
    if (play(s, SHOWING)) {
        s->lines.count = undone && strcmp(undone, line) == 0 ? known : s->played;
        return true;
    }
    s->lines.at[--s->played] = undone;
    return false;
}

static bool go_back(session *s, size_t lines)
{
    if (!s->played)
        return lmx_fail(&s->error, "there is nothing to undo");
    s->played -= lines;
    fprintf(results(), "\nback before \"%s\"\n", s->lines.at[s->played]);
    return play(s, QUIETLY) && play(s, SHOWING);
}

static bool save(session *s, const char *path)
{
    if (!*path)
        return lmx_fail(&s->error, "name a file, as in \"save mine.scn\"");
    return output_suits_scenario(path, &s->error) && play(s, QUIETLY) &&
           output_file_write(path, s->script.at, &s->error) &&
           fprintf(results(), "saved %s\n", path) > 0;
}

/* "3", "drop 3" and "duplicate 3". Any other line is left as it is. */
static bool take_line(session *s, word_reader *words)
{
    word_reader whole = {.at = words->at};
    const char *line = lmx_arena_string(&s->memory, words_rest(&whole, true));
    words_close(&whole);
    const char *fault = words_accept(words, "drop")        ? "drop"
                        : words_accept(words, "duplicate") ? "duplicate"
                                                           : NULL;
    int64_t number;
    if (!lmx_parse_number(words_rest(words, false), INT32_MIN, INT32_MAX, &number))
        return add_line(s, line);
    if (number < 1 || (size_t)number > s->choices.count)
        return lmx_fail(&s->error, "there is no choice %d; there are %zu", (int)number,
                        s->choices.count);
    line = s->choices.at[number - 1];
    if (!fault)
        return add_line(s, line);
    if (strncmp(line, "deliver", strlen("deliver")) != 0)
        return lmx_fail(&s->error, "choice %d is no message", (int)number);
    lmx_error changed;
    lmx_error_set(&changed, "%s%s", fault, line + strlen("deliver"));
    return add_line(s, changed.text);
}

static bool obey(session *s, word_reader *words, bool interactive)
{
    if (!words_remain(words)) {
        if (!interactive || *words->at == '#' || (s->played == s->lines.count && !s->choices.count))
            return true;
        return add_line(s, s->played < s->lines.count ? s->lines.at[s->played] : s->choices.at[0]);
    }
    if (words_accept(words, "help") || words_accept(words, "?"))
        return fputs(HELP, results()) >= 0;
    if (words_accept(words, "undo"))
        return go_back(s, 1);
    if (words_accept(words, "restart"))
        return go_back(s, s->played);
    if (words_accept(words, "run"))
        return play(s, TO_THE_END);
    if (words_accept(words, "save"))
        return save(s, words_rest(words, true));
    return take_line(s, words);
}

/* A pipe has nobody to try again, so its first mistake ends the session. */
static int converse(session *s)
{
    bool interactive = isatty(STDIN_FILENO), going = true, obeyed = true;
    char *line = NULL;
    size_t room = 0;
    if (interactive)
        fputs("\n" HELP, results());
    for (int number = 1, ignored; going && (obeyed || interactive); number++) {
        fputs("\nstep> ", results());
        fflush(results());
        ssize_t length = getline(&line, &room, stdin);
        if (length <= 0)
            break;
        word_reader words = words_open(line, (size_t)length);
        obeyed = words_check_encoding(line, (size_t)length, &ignored, &s->error) &&
                 words_next_line(&words);
        if (obeyed && !interactive)
            fprintf(results(), "%s\n", words.at);
        going = !words_accept(&words, "quit") && !words_accept(&words, "q");
        obeyed = obeyed && (!going || obey(s, &words, interactive));
        if (!obeyed && !interactive)
            lmx_error_prepend(&s->error, "<stdin>:%d: ", number);
        if (!obeyed)
            refuse(&s->error);
        words_close(&words);
    }
    free(line);
    fputc('\n', results());
    return !obeyed && !interactive ? EXIT_BAD_INPUT : s->failed ? EXIT_VIOLATED : EXIT_HELD;
}

static void keep_timed(session *s, const scenario *start, scenario_step step)
{
    scenario_write_step(&s->timed, start, &step);
    lmx_text_add(&s->timed, "\n");
    if (step.verb == DO_SAY) /* it tells of the scenario's own run */
        return;
    step.maybe = true;
    scenario_write_step(&s->timed_maybe, start, &step);
    lmx_text_add(&s->timed_maybe, "\n");
}

/* The scenario's steps are the first lines, but its expectations are of another story. */
static void adopt(session *s, const scenario *start)
{
    s->loaded_from = start->loaded_from ? lmx_arena_string(&s->memory, start->loaded_from) : NULL;
    lmx_text_printf(&s->setup, "title %s\n", start->steps.count ? start->title : "Step by step");
    scenario_write_setup(&s->setup, start);
    lmx_text_add(&s->setup, "\n");
    for (size_t i = 0, known = scenario_next_branch(start, 0); i < start->steps.count; i++) {
        scenario_step step = start->steps.at[i];
        if (step.tick != UNTIMED && i < known) {
            keep_timed(s, start, step);
        } else if (step.verb != DO_EXPECT && step.source) {
            LMX_PUSH(s->own_path, lmx_arena_string(&s->memory, step.source));
            LMX_PUSH(s->lines, s->own_path.at[s->own_path.count - 1]);
        }
    }
    s->played = s->lines.count;
}

static int run_step(const options *o)
{
    session s = {0};
    scenario start = {0};
    if (!output_choose_look(&s.output, o, &s.error))
        return refuse_usage(&s.error);
    bool ready = source_setup(o, &start, &s.error);
    if (ready)
        adopt(&s, &start);
    scenario_free(&start);
    int status = ready && play(&s, SHOWING) ? converse(&s) : refuse(&s.error);
    lmx_text_free(&s.setup);
    lmx_text_free(&s.script);
    lmx_text_free(&s.timed);
    lmx_text_free(&s.timed_maybe);
    free(s.own_path.at);
    free(s.lines.at);
    free(s.choices.at);
    lmx_arena_free(&s.memory);
    return status;
}

const command step_command = {
    .name = "step",
    .operands = "SCENARIO",
    .purpose = "choose each next step yourself",
    .about = "It goes on from the scenario's last step. Type \"help\" at its prompt.",
    .options = {setup_options, look_options},
    .run = run_step,
    .most_operands = 1,
};
