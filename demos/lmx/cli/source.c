#include "cli/source.h"

#include "cli/embedded.h"
#include "cli/output_file.h"
#include "cli/plugin.h"
#include "language/parse.h"
#include "sim/workload.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { USUAL_ENTRIES = 1, USUAL_SEED = 1 };

const option setup_options[] = {
    {"algorithm", "SPEC", "such as \"maekawa quorums=grid\"; overrides the scenario's", 'a'},
    {"processes", "N", "with no scenario", 'n'},
    {"load", "FILE.so", "use your own algorithm"},
    {"ticks", "WHEN", "each-step, or each-event: at a receive, and again at its answer"},
    {0},
};

static bool read_stream(FILE *in, const char *path, lmx_text *text, lmx_error *error)
{
    char block[1 << 16];
    for (size_t got;
         text->count <= SCENARIO_MOST_BYTES && (got = fread(block, 1, sizeof block, in));)
        lmx_text_add_bytes(text, block, got);
    return !ferror(in) || lmx_fail(error, "%s: %s", path, strerror(errno));
}

static bool read_shipped(const char *path, const embedded_file *shipped, lmx_text *text,
                         lmx_error *error)
{
    char name[256];
    size_t length = strlen(path), count = 0;
    bool has_ending = length > 4 && strcasecmp(path + length - 4, ".scn") == 0;
    snprintf(name, sizeof name, "%.*s", (int)(has_ending ? length - 4 : length), path);
    while (shipped[count].name)
        count++;
    const char *names[count + 1];
    for (size_t i = 0; i <= count; i++)
        names[i] = shipped[i].name;
    int index = lmx_choice_index(name, names);
    if (index >= 0) {
        lmx_text_add_bytes(text, shipped[index].text, shipped[index].bytes);
        return true;
    }
    const char *nearest = lmx_nearest(name, names);
    lmx_error_set(error, "%s: no such file or shipped %s; ", path,
                  shipped == shipped_scenarios ? "scenario" : "assignment");
    if (nearest)
        lmx_error_append(error, "did you mean \"%s\"? ", nearest);
    lmx_error_append(error,
                     shipped == shipped_scenarios ? "\"lmx list\" names them" : "there are:");
    for (size_t i = 0; shipped != shipped_scenarios && i < count; i++)
        lmx_error_append(error, " %s", names[i]);
    return false;
}

bool source_read_file(const char *path, const embedded_file *shipped, lmx_text *text,
                      lmx_error *error)
{
    struct stat status;
    output_file_protect(path);
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, "standard input", text, error);
    if (shipped && stat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return read_shipped(path, shipped, text, error);
    FILE *in = fopen(path, "rb");
    if (!in)
        return lmx_fail(error, "%s: %s", path, strerror(errno));
    bool read = read_stream(in, path, text, error);
    fclose(in);
    return read;
}

bool source_read(const options *o, lmx_text *text, lmx_error *error)
{
    return !o->operands[0] || source_read_file(o->operands[0], shipped_scenarios, text, error);
}

static bool generate(const options *o, scenario_overrides overrides, bool with_steps, scenario *s,
                     lmx_error *error)
{
    int64_t size = 0, entries = with_steps ? USUAL_ENTRIES : 0, seed = USUAL_SEED;
    if (!overrides.spec || !option_text(o, "processes"))
        return lmx_fail(error, "name a scenario (\"lmx list\" shows the shipped ones), or give "
                               "--algorithm and --processes");
    return option_number(o, "processes", 1, RUN_MOST_PROCESSES, &size, error) &&
           (!with_steps || (option_number(o, "entries", 0, RUN_MOST_EVENTS, &entries, error) &&
                            option_number(o, "seed", 0, INT64_MAX, &seed, error))) &&
           scenario_generate(s, overrides, (int)size, (int)entries, (uint64_t)seed, error);
}

/* With --load, --algorithm may add options but not name another. */
static bool choose_spec(const options *o, lmx_text *spec, lmx_error *error)
{
    const char *given = option_text(o, "algorithm");
    const lmx_algorithm *loaded = plugin_algorithm();
    lmx_spec parsed;
    if (!loaded) {
        if (given)
            lmx_text_add(spec, given);
        return true;
    }
    if (!lmx_spec_parse(&parsed, given ? given : "", loaded->name, error))
        return false;
    lmx_spec_format(&parsed, spec);
    return parsed.algorithm == loaded ||
           lmx_fail(error, "%s holds %s, but --algorithm names %s; leave one out",
                    option_text(o, "load"), loaded->name, parsed.algorithm->name);
}

static bool parse(const options *o, const lmx_text *text, bool with_steps, scenario *s,
                  lmx_error *error)
{
    const char *path = o->operands[0];
    lmx_text spec = {0};
    *s = (scenario){0};
    bool valid = choose_spec(o, &spec, error);
    scenario_overrides overrides = {spec.at, option_text(o, "load"), !option_text(o, "algorithm")};
    if (valid && !path)
        valid = generate(o, overrides, with_steps, s, error);
    else if (valid && (option_text(o, "processes") ||
                       (with_steps && (option_text(o, "entries") || option_text(o, "seed")))))
        valid = lmx_fail(
            error,
            "--processes, --entries and --seed make a workload, and do not go with a scenario");
    if (!valid)
        lmx_error_prepend(error, "lmx: ");
    else if (path)
        valid = scenario_parse(s, strcmp(path, "-") == 0 ? "<stdin>" : path, lmx_text_string(text),
                               text->count, overrides, error);
    lmx_text_free(&spec);
    if (valid && !(valid = option_choice(o, "ticks", tick_names, &s->ticks, error)))
        lmx_error_prepend(error, "lmx: ");
    return valid;
}

bool source_parse(const options *o, const lmx_text *text, scenario *s, lmx_error *error)
{
    return parse(o, text, true, s, error);
}

bool source_setup(const options *o, scenario *s, lmx_error *error)
{
    lmx_text text = {0};
    bool valid = source_read(o, &text, error) && parse(o, &text, false, s, error);
    lmx_text_free(&text);
    return valid;
}
