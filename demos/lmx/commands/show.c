/* lmx show */
#include "cli/judging.h"
#include "cli/output_file.h"
#include "cli/status.h"
#include "cli/stored_run.h"
#include "formats/output.h"
#include "render/lock_costs.h"
#include "report/write.h"

/* More than this scrolls past anybody's patience. */
enum { MOST_STEPS_BY_DEFAULT = 1000 };

static const option own_options[] = {
    {"all", NULL, "every step, even of a long trace, and those that set locks up"},
    {"report", NULL, "only what each lock has cost; -o FILE.csv or FILE.json saves it"},
    {0},
};

/* 0 unless it is a long trace, and the user has not said what of it to show. */
static size_t steps_held_back(const lmx_run *run, const output *how, const options *o)
{
    size_t steps = 0;
    for (size_t i = 0; i < run->log.events.count; i++)
        steps += lmx_opens_step(&run->log.events.at[i]);
    bool has_chosen = how->path || how->by_rank || how->hidden ||
                      selection_is_given(how->selection) || option_text(o, "first") ||
                      option_text(o, "format");
    return how->folds_setup && !has_chosen && steps > MOST_STEPS_BY_DEFAULT ? steps : 0;
}

static bool write_report(const output *how, const lmx_run *run, lmx_error *error)
{
    lmx_report report = {0};
    output_file file;
    const char *caveat = lock_costs_find(run, &report, NULL);
    if (caveat)
        fprintf(stderr, "lmx: %s\n", caveat);
    bool works = report.count ? output_file_open(&file, how->path, error)
                              : lmx_fail(error, "lmx: --report needs a trace of a program that "
                                                "uses the locks of libmutex");
    if (works) {
        lmx_report_write(&report, how->path ? how->path : "-", file.stream);
        works = output_file_close(&file, true, error);
    }
    lmx_report_free(&report);
    return works;
}

static int show_report(const options *o)
{
    output how;
    stored_run s;
    lmx_error error;
    for (const option *other = rendering_options; other->name; other++) {
        if (strcmp(other->name, "output") != 0 && option_text(o, other->name)) {
            lmx_error_set(&error,
                          "--report covers the whole trace, and the ending of -o FILE chooses its "
                          "format; leave out --%s",
                          other->name);
            return refuse_usage(&error);
        }
    }
    if (!output_choose_look(&how, o, &error))
        return refuse_usage(&error);
    if (!stored_run_open(&s, o->operands[0], o, 0, &error))
        return refuse(&error);
    if (s.run.doubt)
        fprintf(stderr, "lmx: the figures are incomplete: %s\n", s.run.doubt);
    int status = !write_report(&how, &s.run, &error) ? refuse(&error)
                 : s.run.doubt                       ? EXIT_INCOMPLETE
                                                     : EXIT_HELD;
    verdict_free(&s.verdict);
    run_free(&s.run);
    return status;
}

static int run_show(const options *o)
{
    output how;
    stored_run s;
    lmx_error error;

    if (!o->operands[0]) {
        lmx_error_set(
            &error,
            "lmx: name the folder that LMX_TRACE or \"lmx record\" wrote, or a .jsonl file");
        return refuse(&error);
    }
    if (option_text(o, "report"))
        return show_report(o);
    if (!output_choose(&how, o, &error))
        return refuse_usage(&error);
    if (!stored_run_open(&s, o->operands[0], o, option_text(o, "first") ? how.most_events : 0,
                         &error))
        return refuse(&error);
    if (s.unmatched.text[0])
        print_error(&s.unmatched);
    how.folds_setup = s.run.mode == RUN_TRACE && !option_text(o, "all");
    size_t held_back = steps_held_back(&s.run, &how, o);
    how.verdict_only = held_back;
    int status = output_present(&how, &s.run, &s.verdict);
    if (held_back)
        printf(
            "\nThe timeline has %zu steps, so it is left out. Show a part with --only notes, "
            "--only sections,\n--lock NAME, --ranks 0,1 or --first N, or all of it with --all.\n",
            held_back);
    run_free(&s.run);
    return status;
}

const command show_command = {
    .name = "show",
    .operands = "FOLDER|FILE",
    .purpose = "verify and explain what a program recorded",
    .about = "FOLDER is from \"lmx record\" or LMX_TRACE; FILE is the output of --format jsonl.\n"
             "The patterns of \"lmx record\" are used again, unless you give a new --enter.",
    .options = {own_options, judging_options, rendering_options, look_options},
    .run = run_show,
    .most_operands = 1,
};
