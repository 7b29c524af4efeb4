/* lmx list */
#include "cli/embedded.h"
#include "cli/options.h"
#include "cli/status.h"
#include "core/registry.h"
#include "language/parse.h"

#include <stdio.h>

/* Prints each of an algorithm's scenarios, or adds it to `line`. */
static void list_scenarios(const lmx_algorithm *algorithm, lmx_text *line)
{
    const char *separator = "";
    for (const embedded_file *file = shipped_scenarios; file->name; file++) {
        scenario s;
        lmx_error error;
        bool matches = scenario_parse(&s, file->name, file->text, file->bytes,
                                      (scenario_overrides){0}, &error) &&
                       s.spec.algorithm == algorithm;
        if (matches && !line)
            printf("    %-39s %2d  %s\n", file->name, s.size, s.title);
        if (matches && line) {
            lmx_text_printf(line, "%s{\"processes\":%d", separator, s.size);
            lmx_write_string(line, "name", file->name);
            lmx_write_string(line, "title", s.title);
            lmx_write_string(line, "text", file->text);
            lmx_text_add(line, "}");
            separator = ",";
        }
        scenario_free(&s);
    }
}

static void print_json(const lmx_algorithm *algorithm)
{
    lmx_text line = {0};
    lmx_text_printf(&line, "{\"name\":\"%s\",\"needs_fifo\":%s,\"promises_order\":%s",
                    algorithm->name, algorithm->traits & LMX_NEEDS_FIFO ? "true" : "false",
                    algorithm->traits & LMX_PROMISES_ORDER ? "true" : "false");
    lmx_write_string(&line, "family", lmx_families[algorithm->family].name);
    lmx_write_string(&line, "summary", algorithm->summary);
    lmx_write_string(&line, "theory", algorithm->theory);
    lmx_write_string(&line, "assumes", algorithm->assumes);
    lmx_text choices = {0};
    lmx_spec_list_options(algorithm, &choices);
    lmx_write_string(&line, "options", choices.at);
    lmx_text_free(&choices);
    lmx_write_types(&line, algorithm->messages, lmx_message_type_count(algorithm));
    lmx_text_add(&line, ",\"scenarios\":[");
    list_scenarios(algorithm, &line);
    printf("%s]}\n", line.at);
    lmx_text_free(&line);
}

static void list_algorithm(const lmx_algorithm *algorithm)
{
    printf("%s (%s%s)\n  %s\n", algorithm->name, lmx_families[algorithm->family].name,
           algorithm->request && algorithm == lmx_registry_default(algorithm->family)
               ? ", the default on messages"
               : "",
           algorithm->summary);
    printf("  Messages: %s.%s%s\n", algorithm->theory,
           algorithm->traits & LMX_NEEDS_FIFO ? " Needs FIFO channels." : "",
           algorithm->traits & LMX_PROMISES_ORDER ? " Serves in timestamp order." : "");
    if (algorithm->assumes)
        printf("  Assumes: %s\n", algorithm->assumes);
    lmx_text choices = {0};
    lmx_spec_list_options(algorithm, &choices);
    if (choices.count)
        printf("  Options: %s\n", choices.at);
    lmx_text_free(&choices);
    list_scenarios(algorithm, NULL);
    putchar('\n');
}

static int run_list(const options *o)
{
    lmx_error error;
    const lmx_algorithm *only = o->operands[0] ? lmx_registry_find(o->operands[0], &error) : NULL;
    int as_json = 0;
    if ((o->operands[0] && !only) ||
        !option_choice(o, "format", (const char *[]){"text", "jsonl", NULL}, &as_json, &error)) {
        return refuse_usage(&error);
    }
    for (int i = 0; lmx_algorithm_at(i); i++)
        if (!only || only == lmx_algorithm_at(i))
            (as_json ? print_json : list_algorithm)(lmx_algorithm_at(i));
    if (!as_json && !only)
        puts(LMX_COHORT " (for lmx_mutex_create)\n  The ranks of a node take turns through shared "
                        "memory, and the nodes run a mutex algorithm.\n  Options: batch=N, and the "
                        "algorithm, as in \"" LMX_COHORT " raymond batch=8\"\n\n"
                        "one-sided (for a lock of any kind)\n  The ranks queue in MPI's windows, "
                        "and need no helper thread.\n\n"
                        "default (for a lock of any kind, and the same as naming nothing)\n  The "
                        "library picks the fastest way for these ranks.\n");
    if (!as_json)
        puts("Each scenario is shown with its number of processes. Run one with \"lmx run NAME\".");
    return EXIT_HELD;
}

static const option own_options[] = {
    {"format", "FORMAT", "text or jsonl"},
    {0},
};

const command list_command = {
    .name = "list",
    .operands = "[ALGORITHM]",
    .purpose = "the algorithms and the shipped scenarios",
    .options = {own_options},
    .run = run_list,
    .most_operands = 1,
};
