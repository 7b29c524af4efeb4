/* lmx: runs and explains the algorithms of libmutex. */
#include "core/memory.h"
#include "launcher.h"
#include "lmx.h"
#include "plugin.h"

#include <libmutex.h>
#include <stdio.h>

#define SETUP (ALLOWS(ALGORITHM) | ALLOWS(PROCESSES) | ALLOWS(LOAD))
#define WORKLOAD (SETUP | ALLOWS(ENTRIES) | ALLOWS(SEED))
#define RENDERING                                                                                  \
    (ALLOWS(FIRST) | ALLOWS(VECTOR_CLOCKS) | ALLOWS(BY_RANK) | ALLOWS(HIDE) | ALLOWS(FORMAT) |     \
     ALLOWS(OUTPUT) | ALLOWS(COLOR) | ALLOWS(WIDTH))

#define SETUP_HELP                                                                                 \
    "  -a, --algorithm SPEC  such as \"maekawa quorums=grid\"; overrides the scenario's\n"         \
    "  -n, --processes N     with no scenario\n"                                                   \
    "  --load FILE.so        use your own algorithm\n"

#define RENDERING_HELP                                                                             \
    "  --by-rank             a section for each process, not one timeline\n"                       \
    "  --hide WHAT           any of clocks,reasons,state,summary: an exercise sheet\n"             \
    "  --vector-clocks       show each step's vector clock too\n"                                  \
    "  --first N             only the first N events\n"                                            \
    "  --format FORMAT       text, jsonl, html, svg, shiviz, perfetto or mermaid\n"                \
    "  -o, --output FILE     write there; its ending chooses the format\n"                         \
    "  --color WHEN          auto, always or never\n"                                              \
    "  --width COLUMNS       the terminal's by default, or else 100\n"

typedef struct {
    const char *name, *operands, *purpose;
    int (*run)(const options *o);
    uint64_t allowed;
    int most_operands;
    bool on_every_rank;
    const char *help;
} command;

static const command commands[] = {
    {"list", "[ALGORITHM]", "the algorithms and the shipped scenarios", command_list,
     ALLOWS(FORMAT), 1, false, "  --format FORMAT       text or jsonl\n"},
    {"run", "SCENARIO", "run a scenario on MPI ranks, and explain each step", command_run,
     WORKLOAD | RENDERING | ALLOWS(SIM) | ALLOWS(FREE), 1, true,
     "SCENARIO is a file, a name from \"lmx list\", or - for standard input. Without one:\n"
     "       lmx run --algorithm SPEC --processes N [--entries E] [--seed S]\n\n" SETUP_HELP
     "  --sim                 in one process, with no MPI; the same events, at once\n"
     "  --free                on MPI with real timing, in whatever order messages "
     "come\n" RENDERING_HELP},
    {"show", "FOLDER|FILE", "verify and explain what LMX_TRACE recorded", command_show, RENDERING,
     1, false,
     "FOLDER is a program's LMX_TRACE; FILE is the output of --format jsonl.\n\n" RENDERING_HELP},
    {"check", "SCENARIO", "try every schedule, and show a shortest failure", command_check,
     WORKLOAD | ALLOWS(UNORDERED) | ALLOWS(DROPS) | ALLOWS(CRASHES) | ALLOWS(SKEW) |
         ALLOWS(TRAITORS) | ALLOWS(RECOVER) | ALLOWS(EARLY_TIMEOUTS) | ALLOWS(RANDOM) |
         ALLOWS(MAX_MEMORY) | ALLOWS(MAX_TIME) | ALLOWS(FORMAT) | ALLOWS(OUTPUT) | ALLOWS(COLOR) |
         ALLOWS(WIDTH),
     1, false,
     "Of a scenario it takes the set-up lines. Without one, give --algorithm and "
     "--processes.\n\n" SETUP_HELP "  --entries E|E0,E1,... how often each process may ask or send "
     "work; 0 for no election (default: 1)\n"
     "  --unordered           messages may overtake each other\n"
     "  --drops K             up to K messages are lost\n"
     "  --crashes K           up to K processes crash, also partway through sending\n"
     "  --recover             every crashed process comes back\n"
     "  --traitors K          up to K lie, where any can (default: 1, if no other fault is given)\n"
     "  --early-timeouts      a timer may run out while its answer is still on the way\n"
     "  --skew TICKS          a clock may jump so far ahead before a request\n"
     "  --random RUNS         random schedules only, chosen by --seed S\n"
     "  --max-memory SIZE     such as 500M (default: 2G)\n"
     "  --max-time SECONDS    (default: 600)\n"
     "  --format FORMAT       text or jsonl\n"
     "  -o, --output FILE     save the failing scenario there\n"},
    {"step", "SCENARIO", "choose each next step yourself", command_step,
     SETUP | ALLOWS(COLOR) | ALLOWS(WIDTH), 1, false,
     "It goes on from the scenario's last step. Type \"help\" at its prompt.\n\n" SETUP_HELP},
    {"topology", "", "where ranks sit, and the tree that follows", command_topology,
     ALLOWS(ALGORITHM) | ALLOWS(PROCESSES) | ALLOWS(NODES) | ALLOWS(SYNTHETIC), 0, true,
     "Under mpirun or srun it shows the real placement. Otherwise it deals out made-up ranks.\n\n"
     "  -a, --algorithm SPEC  one with a tree, a ring or grid quorums\n"
     "  --synthetic MACHINE   an hwloc description, such as \"package:2 l3:2 core:4 pu:1\"\n"
     "  --nodes K             so many such machines (default: 1)\n"
     "  -n, --processes N     (default: one for each core)\n"},
    {"doctor", "", "check MPI and its launcher, and try a lock", command_doctor, ALLOWS(PROCESSES),
     0, true,
     "Start it as you start your program. With no launcher, it starts mpirun itself.\n\n"
     "  -n, --processes N     (default: the Slurm job's tasks, or else 2)\n"},
    {"quorums", "cyclic|grid|billiard N", "Maekawa's quorums and their four conditions",
     command_quorums, ALLOWS(FROM) | ALLOWS(DRAW) | ALLOWS(FORMAT), 2, false,
     "  --from 1              number the processes from 1\n"
     "  --draw PROCESS        whose quorum to draw on the grid (default: the first)\n"
     "  --format FORMAT       text or jsonl, where --draw adds each one's row and column\n"},
};

int refuse(const lmx_error *error)
{
    if (launcher_rank() != 0)
        return EXIT_HELD; /* a failure here could get rank 0 killed before it has spoken */
    fprintf(stderr, "%s\n", error->text);
    return EXIT_BAD_INPUT;
}

static void print_overview(FILE *out)
{
    fputs("lmx runs and explains distributed mutual-exclusion algorithms.\n\n", out);
    for (int i = 0; i < LMX_LENGTH(commands); i++)
        fprintf(out, "  lmx %s %-*s %s\n", commands[i].name, 31 - (int)strlen(commands[i].name),
                commands[i].operands, commands[i].purpose);
    fputs("\nTry \"lmx run ricart-agrawala/crossing\". \"lmx COMMAND --help\" gives a command's "
          "options.\n"
          "Exit status: 0 all held, 1 something failed, 2 bad usage or input, 3 incomplete.\n",
          out);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(const command *chosen, char **argv)
{
    for (char **word = argv + 2; *word; word++) {
        if (asks_for_help(*word)) {
            if (launcher_rank() == 0)
                printf("usage: lmx %s %s [OPTIONS]\n%s\n\n%s", chosen->name, chosen->operands,
                       chosen->purpose, chosen->help);
            return EXIT_HELD;
        }
    }
    options o;
    lmx_error error;
    if (!options_parse(&o, argv, chosen->allowed, chosen->most_operands, &error) ||
        !plugin_load(&o, &error)) {
        lmx_error_prepend(&error, "lmx: ");
        return refuse(&error);
    }
    return chosen->on_every_rank || launcher_rank() == 0 ? chosen->run(&o) : EXIT_HELD;
}

int main(int argc, char **argv)
{
    const char *names[LMX_LENGTH(commands) + 1] = {0};
    for (int i = 0; i < LMX_LENGTH(commands); i++)
        names[i] = commands[i].name;
    lmx_error error;
    int index = argc > 1 ? lmx_choose("command", argv[1], names, &error) : -1;
    if (index >= 0)
        return dispatch(&commands[index], argv);
    if (launcher_rank() != 0)
        return EXIT_HELD;
    if (argc == 1 || asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_overview(argc == 1 ? stderr : stdout);
        return argc == 1 ? EXIT_BAD_INPUT : EXIT_HELD;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("lmx " LMX_VERSION);
        return EXIT_HELD;
    }
    lmx_error_prepend(&error, "lmx: ");
    return refuse(&error);
}
