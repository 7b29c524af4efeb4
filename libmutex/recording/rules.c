#include "recording/rules.h"

#include "recording/shapes.h"

const char *const line_kind_names[] = {"request", "enter", "leave"};

static const char *capture(section_lines *found, const char *text, const regmatch_t *captures,
                           int number)
{
    regmatch_t span = captures[number];
    return number && span.rm_eo > span.rm_so ? lmx_arena_copy(&found->memory, text + span.rm_so,
                                                              (size_t)(span.rm_eo - span.rm_so))
                                             : NULL;
}

static bool add_line(const section_rules *rules, section_lines *found, section_line line,
                     const char *text, const regmatch_t *captures, lmx_error *error)
{
    const char *units = capture(found, text, captures, rules->units);
    int64_t count = 0;
    line.resource = capture(found, text, captures, rules->resource);
    line.group = capture(found, text, captures, rules->group);
    if (units && line.kind != SAYS_REQUEST && !lmx_parse_number(units, 0, LMX_MOST_UNITS, &count))
        return lmx_fail(error, "--units %d gives \"%.32s\", which is no number of units,",
                        rules->units, units);
    const char *missing = line.kind != SAYS_ENTER             ? NULL
                          : rules->resource && !line.resource ? "resource"
                          : rules->group && !line.group       ? "group"
                          : rules->units && !units            ? "units"
                                                              : NULL;
    if (missing)
        return lmx_fail(error, "the capture for --%s is empty", missing);
    line.units = (int)count;
    found->matched[line.kind] = true;
    if (count || !units || line.kind == SAYS_REQUEST)
        LMX_PUSH(found->lines, line);
    return true;
}

/* One line may leave a section and then ask for, or enter, another. */
static bool are_distinct(const section_line *first, const section_line *second, lmx_error *error)
{
    return (first->kind == SAYS_LEAVE &&
            (second->kind == SAYS_REQUEST || (first->resource && second->resource &&
                                              strcmp(first->resource, second->resource) != 0))) ||
           lmx_fail(error, "make the patterns narrower: both --%s and --%s match",
                    line_kind_names[first->kind], line_kind_names[second->kind]);
}

static bool read_note(const section_rules *rules, section_lines *found, size_t index,
                      const char *text, lmx_error *error)
{
    static const line_kind order[] = {SAYS_LEAVE, SAYS_REQUEST, SAYS_ENTER};
    regmatch_t captures[PATTERN_MOST_CAPTURES + 1] = {0};
    size_t first = found->lines.count;
    for (int i = 0; i < LINE_KINDS; i++)
        if (pattern_matches(&rules->patterns[order[i]], text,
                            rules->resource || rules->units || rules->group ? captures : NULL) &&
            !add_line(rules, found, (section_line){index, order[i]}, text, captures, error))
            return false;
    for (size_t i = first + 1; i < found->lines.count; i++)
        if (!are_distinct(&found->lines.at[i - 1], &found->lines.at[i], error))
            return false;
    return true;
}

bool rules_read_lines(const section_rules *rules, const lmx_run *run, section_lines *found,
                      lmx_error *error)
{
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (is_printed_line(event) && !read_note(rules, found, i, event->text, error)) {
            lmx_error_append(error, " in this line of %s:\n  %.200s", run->names[event->rank],
                             event->text);
            return false;
        }
    }
    return true;
}

static bool is_lacking(const section_rules *rules, const section_lines *found, line_kind kind)
{
    return rules->patterns[kind].source && !found->matched[kind];
}

bool rules_all_matched(const section_rules *rules, const lmx_run *run, const section_lines *found,
                       lmx_error *error)
{
    for (int kind = 0; kind < LINE_KINDS; kind++) {
        if (!is_lacking(rules, found, (line_kind)kind))
            continue;
        if (rules->name)
            lmx_error_set(error, "lock %s: %s \"%.100s\" matched no line", rules->name,
                          line_kind_names[kind], rules->patterns[kind].source);
        else
            lmx_error_set(error, "--%s '%.100s' matched no line", line_kind_names[kind],
                          rules->patterns[kind].source);
        shapes_tell(run, rules->name ? AS_RULES : AS_OPTIONS, error);
        return false;
    }
    return true;
}

bool rules_enter_twice(const lmx_run *run, const section_lines *found)
{
    int *entries = lmx_allocate((size_t)run->size, sizeof *entries);
    bool twice = false;
    for (size_t i = 0; i < found->lines.count; i++)
        twice |= found->lines.at[i].kind == SAYS_ENTER &&
                 entries[run->log.events.at[found->lines.at[i].index].rank]++;
    free(entries);
    return twice;
}

bool rules_are_surely_wrong(const section_rules *rules, const lmx_run *run,
                            const section_lines *found)
{
    return (is_lacking(rules, found, SAYS_REQUEST) && found->matched[SAYS_ENTER]) ||
           (is_lacking(rules, found, SAYS_ENTER) && found->matched[SAYS_LEAVE]) ||
           (is_lacking(rules, found, SAYS_LEAVE) && rules_enter_twice(run, found));
}

void section_lines_free(section_lines *found)
{
    free(found->lines.at);
    lmx_arena_free(&found->memory);
}
