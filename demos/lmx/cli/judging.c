#include "cli/judging.h"

#include "trace/write.h"

const option judging_options[] = {
    {"enter", "PATTERN", "matches the line that a rank prints as it enters"},
    {"leave", "PATTERN", "the same as it leaves; without it, only the entries are compared"},
    {"request", "PATTERN", "the same as it asks, which shows how long it waits"},
    {"capacity", "K", "so many may be inside, or so many units be held (default: 1)"},
    {"resource", "C", "capture number C of the patterns says which resource"},
    {"units", "C", "capture C says how many units; they may go back in parts"},
    {"group", "C", "capture C names a group; only one group may be inside at a time"},
    {"tags", "NAMES", "such as 1=REQUEST,2=ACK"},
    {0},
};

static options with_stored(const options *given, const json *stored)
{
    options all = *given;
    for (int i = 0; i < all.count; i++) {
        const char *name = all.known[i]->name;
        if (!all.values[i] && (!option_text(given, "enter") || strcmp(name, "tags") == 0))
            for (const option *each = judging_options; each->name; each++)
                all.values[i] = each == all.known[i] ? json_string(stored, name) : all.values[i];
    }
    return all;
}

static bool choose_capture(const options *o, const char *name, const pattern *enter, int *capture,
                           lmx_error *error)
{
    int64_t number = 0;
    if (!option_number(o, name, 1, PATTERN_MOST_CAPTURES, &number, error))
        return false;
    *capture = (int)number;
    return !number || (size_t)number <= enter->compiled.re_nsub ||
           lmx_fail(error,
                    "--%s %d needs so many captures in --enter, which has %zu; a capture is a part "
                    "in brackets, as in 'takes (\\w+)'",
                    name, *capture, enter->compiled.re_nsub);
}

static bool choose_rules(section_rules *rules, const options *o, lmx_error *error)
{
    for (const option *each = judging_options; each->name && !option_text(o, "enter"); each++)
        if (option_text(o, each->name) && strcmp(each->name, "tags") != 0)
            return lmx_fail(error, "--%s needs --enter too", each->name);
    for (int kind = 0; kind < LINE_KINDS; kind++) {
        const char *source = option_text(o, line_kind_names[kind]);
        if (!pattern_compile(&rules->patterns[kind], source, error)) {
            lmx_error_prepend(error, "--%s '%.100s' is no extended regular expression: ",
                              line_kind_names[kind], source);
            return false;
        }
    }
    const pattern *enter = &rules->patterns[SAYS_ENTER];
    int64_t capacity = !option_text(o, "group");
    if (!option_number(o, "capacity", 1, LMX_MOST_UNITS, &capacity, error) ||
        !choose_capture(o, "resource", enter, &rules->resource, error) ||
        !choose_capture(o, "units", enter, &rules->units, error) ||
        !choose_capture(o, "group", enter, &rules->group, error))
        return false;
    rules->capacity = (int)capacity;
    return !rules->units || option_text(o, "capacity") ||
           lmx_fail(error, "--units needs --capacity, to say how many there are");
}

bool judging_choose(judging *j, const options *given, const json *stored, lmx_error *error)
{
    options all = with_stored(given, stored);
    *j = (judging){0};
    return choose_rules(&j->rules, &all, error) &&
           tags_parse(&j->tags, option_text(&all, "tags"), error);
}

void judging_free(judging *j)
{
    for (int kind = 0; kind < LINE_KINDS; kind++)
        pattern_free(&j->rules.patterns[kind]);
    tags_free(&j->tags);
}

void judging_store(const options *given, lmx_text *out)
{
    lmx_text_add(out, "{\"version\":1");
    for (const option *each = judging_options; each->name; each++)
        lmx_write_string(out, each->name, option_text(given, each->name));
    const char *program = given->operands[0], *slash = strrchr(program, '/');
    lmx_write_string(out, "program", slash ? slash + 1 : program);
    lmx_text_add(out, "}");
}

bool judging_check_program(const options *o, const char *folder, lmx_error *error)
{
    if (option_text(o, "processes") && strcmp(option_text(o, "processes"), "p") == 0)
        return lmx_fail(error, "write -n, and not -np");
    if (!o->operands[0])
        return lmx_fail(error, "name the program, as in: lmx %s -n 4 -- ./program", o->argv[1]);
    const char *name =
        strrchr(o->operands[0], '/') ? strrchr(o->operands[0], '/') + 1 : o->operands[0];
    if (strncmp(name, "mpirun", strlen("mpirun")) == 0 ||
        strncmp(name, "mpiexec", strlen("mpiexec")) == 0 || strcmp(name, "srun") == 0)
        return lmx_fail(
            error, "leave out %.64s: lmx starts the ranks itself, as in lmx %s -n 4 -- ./program",
            name, o->argv[1]);
    if (!*folder || strcmp(folder, "-") == 0)
        return lmx_fail(error, "-o needs the name of a folder");
    return true;
}
