/* lmx show */
#include "cli/judging.h"
#include "cli/status.h"
#include "cli/stored_run.h"
#include "formats/output.h"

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
    int status = output_present(&how, &s.run, &s.verdict);
    run_free(&s.run);
    return status;
}

const command show_command = {
    .name = "show",
    .operands = "FOLDER|FILE",
    .purpose = "verify and explain what a program recorded",
    .about = "FOLDER is from \"lmx record\" or LMX_TRACE; FILE is the output of --format jsonl.\n"
             "The patterns of \"lmx record\" are used again, unless you give a new --enter.",
    .options = {judging_options, rendering_options, look_options},
    .run = run_show,
    .most_operands = 1,
};
