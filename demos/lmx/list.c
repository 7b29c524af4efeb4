/* lmx list */
#include "core/registry.h"
#include "embedded.h"
#include "lmx.h"
#include "sim/scenario.h"

#include <stdio.h>

static void list_scenarios(const lmx_algorithm *algorithm)
{
    for (const embedded_file *file = shipped_scenarios; file->name; file++) {
        scenario s;
        lmx_error error;
        if (scenario_parse(&s, file->name, file->text, file->bytes, (scenario_overrides){0},
                           &error) &&
            s.spec.algorithm == algorithm)
            printf("    %-34s %2d  %s\n", file->name, s.size, s.title);
        scenario_free(&s);
    }
}

static void list_algorithm(const lmx_algorithm *algorithm)
{
    printf("%s (%s%s)\n  %s\n", algorithm->name, lmx_family_names[algorithm->family],
           algorithm == lmx_registry_default(algorithm->family) ? ", the default" : "",
           algorithm->summary);
    printf("  Messages: %s.%s%s\n", algorithm->theory,
           algorithm->traits & LMX_NEEDS_FIFO ? " Needs FIFO channels." : "",
           algorithm->traits & LMX_PROMISES_ORDER ? " Serves in timestamp order." : "");
    lmx_text choices = {0};
    lmx_spec_list_options(algorithm, &choices);
    if (choices.count)
        printf("  Options: %s\n", choices.at);
    lmx_text_free(&choices);
    list_scenarios(algorithm);
    putchar('\n');
}

int command_list(const options *o)
{
    lmx_error error;
    const lmx_algorithm *only = o->operands[0] ? lmx_registry_find(o->operands[0], &error) : NULL;
    if (o->operands[0] && !only) {
        lmx_error_prepend(&error, "lmx: ");
        return refuse(&error);
    }
    for (int i = 0; lmx_algorithm_at(i); i++)
        if (!only || only == lmx_algorithm_at(i))
            list_algorithm(lmx_algorithm_at(i));
    puts("Each scenario is shown with its number of processes. Run one with \"lmx run NAME\".");
    return EXIT_HELD;
}
