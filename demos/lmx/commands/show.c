/* lmx show */
#include "cli/judging.h"
#include "cli/status.h"
#include "cli/stored_run.h"
#include "formats/output.h"

/* More than this scrolls past anybody's patience. */
enum { MOST_STEPS_BY_DEFAULT = 1000 };

static const option own_options[] = {
    {"all", NULL, "every step, even of a long trace, and those that set locks up"},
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
