/* lmx: runs and explains the algorithms of libmutex. */
#include "cli/output_file.h"
#include "cli/plugin.h"
#include "cli/source.h"
#include "cli/status.h"
#include "launch/launcher.h"
#include "sim/checked_step.h"

#include <libmutex.h>

/* One line for each file of commands/, in the order of the help. */
#define COMMANDS(X)                                                                                \
    X(list)                                                                                        \
    X(run)                                                                                         \
    X(explore)                                                                                     \
    X(record)                                                                                      \
    X(show)                                                                                        \
    X(check)                                                                                       \
    X(step)                                                                                        \
    X(compare)                                                                                     \
    X(exercise)                                                                                    \
    X(grade)                                                                                       \
    X(topology)                                                                                    \
    X(doctor)                                                                                      \
    X(quorums)

#define DECLARE(name) extern const command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)

static const command *const commands[] = {COMMANDS(ADDRESS)};

static void print_overview(FILE *out)
{
    fputs("lmx runs and explains distributed mutual-exclusion algorithms.\n\n", out);
    for (int i = 0; i < LMX_LENGTH(commands); i++)
        fprintf(out, "  lmx %s %-*s %s\n", commands[i]->name, 31 - (int)strlen(commands[i]->name),
                commands[i]->operands, commands[i]->purpose);
    fputs("\nTry \"lmx run ricart-agrawala/crossing\". \"lmx COMMAND --help\" gives a command's "
          "options.\n"
          "Exit status: 0 all held, 1 something failed, 2 bad usage or input, 3 incomplete.\n",
          out);
}

static int dispatch(const command *chosen, char **argv)
{
    options o;
    lmx_error error;
    int status = EXIT_HELD;
    if (!options_parse(&o, chosen, argv, &error) ||
        (chosen->options[0] == setup_options && !plugin_load(option_text(&o, "load"), &error)))
        status = refuse_usage(&error);
    else if (!option_text(&o, "help") && (chosen->on_every_rank || launcher_rank() == 0))
        status = chosen->run(&o);
    else if (launcher_rank() == 0)
        options_print_help(chosen);
    free(o.operands);
    return status;
}

static int obey(char **argv)
{
    const char *names[LMX_LENGTH(commands) + 1] = {0};
    for (int i = 0; i < LMX_LENGTH(commands); i++)
        names[i] = commands[i]->name;
    lmx_error error;
    int index = argv[1] ? lmx_choose("command", argv[1], names, &error) : -1;
    if (index >= 0)
        return dispatch(commands[index], argv);
    if (launcher_rank() != 0)
        return EXIT_HELD;
    if (!argv[1] ||
        lmx_choice_index(argv[1], (const char *[]){"help", "--help", "-h", NULL}) >= 0) {
        print_overview(argv[1] ? stdout : stderr);
        return argv[1] ? EXIT_HELD : EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") != 0)
        return refuse_usage(&error);
    puts("lmx " LMX_VERSION);
    return EXIT_HELD;
}

static void give_up(void)
{
    running_step.node = NULL; /* or a plug-in would be blamed for the exit */
    if (running_step.mirror)
        *running_step.mirror = 0;
    fputs("lmx: incomplete: memory ran out. Give lmx more, or a smaller job.\n", stderr);
    exit(EXIT_INCOMPLETE);
}

int main(int argc, char **argv)
{
    lmx_on_out_of_memory = give_up;
    return results_finish(obey(launcher_take_mark(argv)));
}
