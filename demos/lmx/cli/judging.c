#include "cli/judging.h"

#include "cli/source.h"
#include "language/formula.h"
#include "trace/write.h"

#include <math.h>

const option judging_options[] = {
    {"enter", "PATTERN", "matches the line that a rank prints as it enters"},
    {"leave", "PATTERN", "the same as it leaves; without it, only the entries are compared"},
    {"request", "PATTERN", "the same as it asks, which shows how long it waits"},
    {"capacity", "K", "so many may be inside, or so many units be held (default: 1)"},
    {"resource", "C", "capture number C of the patterns says which resource"},
    {"units", "C", "capture C says how many units; they may go back in parts"},
    {"group", "C", "capture C names a group; only one group may be inside at a time"},
    {"rules", "FILE", "in place of those: several locks, an election, and bounds"},
    {"tags", "NAMES", "such as 1=REQUEST,2=ACK"},
    {0},
};

static options with_stored(const options *given, const json *stored)
{
    options all = *given;
    for (int i = 0; i < all.count; i++) {
        const char *name = all.known[i]->name;
        if (!all.values[i] && strcmp(name, "rules") != 0 &&
            ((!option_text(given, "enter") && !option_text(given, "rules")) ||
             strcmp(name, "tags") == 0))
            for (const option *each = judging_options; each->name; each++)
                all.values[i] = each == all.known[i] ? json_string(stored, name) : all.values[i];
    }
    return all;
}

/* ---- The one lock of the command line ---- */

static bool choose_capture(const options *o, const char *name, int *capture, lmx_error *error)
{
    int64_t number = 0;
    bool valid = option_number(o, name, 1, PATTERN_MOST_CAPTURES, &number, error);
    *capture = (int)number;
    return valid;
}

static bool choose_lock(judging *j, const options *o, lmx_error *error)
{
    lock_rule *lock = &j->given.rules.locks[0];
    int64_t capacity;
    for (const option *each = judging_options; each->name; each++) {
        if (!option_text(o, each->name) || strcmp(each->name, "tags") == 0 ||
            strcmp(each->name, "rules") == 0)
            continue;
        if (j->origin)
            return lmx_fail(error,
                            "--%s does not go with --rules; put it into a \"lock\" line there",
                            each->name);
        if (!option_text(o, "enter"))
            return lmx_fail(error, "--%s needs --enter too", each->name);
    }
    if (!option_text(o, "enter"))
        return true;
    j->given.rules.lock_count = 1;
    for (int kind = 0; kind < LINE_KINDS; kind++)
        lock->patterns[kind] =
            lmx_arena_string(&j->given.memory, option_text(o, line_kind_names[kind]));
    if (!option_number(o, "capacity", 1, LMX_MOST_UNITS, &capacity, error) ||
        !choose_capture(o, "resource", &lock->resource, error) ||
        !choose_capture(o, "units", &lock->units, error) ||
        !choose_capture(o, "group", &lock->group, error))
        return false;
    lock->capacity = lmx_arena_string(&j->given.memory, option_text(o, "capacity"));
    return !lock->units || lock->capacity ||
           lmx_fail(error, "--units needs --capacity, to say how many there are");
}

/* ---- From a rulebook to what reads the lines ---- */

static bool compile_lock(section_rules *rules, const lock_rule *lock, lmx_error *error)
{
    *rules = (section_rules){lock->name, .resource = lock->resource, .units = lock->units,
                             .group = lock->group};
    for (int kind = 0; kind < LINE_KINDS; kind++) {
        if (!pattern_compile(&rules->patterns[kind], lock->patterns[kind], error)) {
            lmx_error_prepend(error, "--%s '%.100s' is no extended regular expression: ",
                              line_kind_names[kind], lock->patterns[kind]);
            return false;
        }
    }
    size_t has = rules->patterns[SAYS_ENTER].compiled.re_nsub;
    const char *lacking = (size_t)lock->resource > has ? "resource"
                          : (size_t)lock->units > has  ? "units"
                          : (size_t)lock->group > has  ? "group"
                                                       : NULL;
    if (lacking)
        return lmx_fail(error,
                        "--%s needs so many captures in --enter, which has %zu; a capture is a "
                        "part in brackets, as in 'takes (\\w+)'",
                        lacking, has);
    return pattern_compile(&rules->readers, lock->readers, error);
}

static bool read_rules(judging *j, const options *given, const json *stored, lmx_error *error)
{
    j->origin = option_text(given, "rules");
    if (j->origin && !source_read_file(j->origin, shipped_assignments, &j->text, error))
        return false;
    if (!j->origin && !option_text(given, "enter") && json_string(stored, "rules")) {
        j->origin = "the rules of the recording";
        lmx_text_add(&j->text, json_string(stored, "rules"));
    }
    return !j->origin || assignment_parse_rules(&j->given, j->origin, lmx_text_string(&j->text),
                                                j->text.count, error);
}

bool judging_choose(judging *j, const options *given, const json *stored, lmx_error *error)
{
    options all = with_stored(given, stored);
    const rulebook *book = &j->given.rules;
    *j = (judging){0};
    bool valid = read_rules(j, given, stored, error) && choose_lock(j, &all, error);
    for (int i = 0; valid && i < book->lock_count; i++)
        valid = compile_lock(&j->locks[i], &book->locks[i], error);
    j->election.highest_wins = book->election.highest_wins;
    return valid && pattern_compile(&j->election.announces, book->election.announces, error) &&
           pattern_compile(&j->election.dies, book->election.dies, error) &&
           tags_parse(&j->tags, option_text(&all, "tags"), error);
}

typedef struct {
    const char *origin;
    int line, size;
    lmx_error *error;
} fitting;

/* Works out a formula, and rounds it down. It leaves *value alone if there is no formula. */
static bool fit_whole(fitting f, const char *formula, int rank, int least, int most, int *value)
{
    const char *at = formula;
    double exact;
    if (!formula)
        return true;
    if (formula_value_at(&at, f.size, rank, &exact, f.error) &&
        (exact = floor(exact + 1e-9)) >= least && exact <= most) {
        *value = (int)exact;
        return true;
    }
    return lmx_fail(f.error, "%.400s:%d: with %d ranks, \"%.64s\" is not from %d to %d", f.origin,
                    f.line, f.size, formula, least, most);
}

static bool fit_demand(const judging *j, const bound_rule *rule, lmx_run *run, run_demand *demand,
                       lmx_error *error)
{
    fitting f = {j->origin, rule->line, run->size, error};
    const char *at = rule->bound;
    lmx_text text = {0};
    if (!rule->line)
        return true;
    rulebook_write_bound(&j->given.rules, rule, &text);
    *demand = (run_demand){rule->line, lmx_arena_string(&run->log.strings, text.at), 0, LMX_NOBODY,
                           LMX_NOBODY};
    lmx_text_free(&text);
    return fit_whole(f, rule->bound, -1, 0, INT32_MAX, &(int){0}) &&
           formula_value(&at, run->size, &demand->bound, error) &&
           fit_whole(f, rule->first_rank, -1, 0, run->size - 1, &demand->first_rank) &&
           fit_whole(f, rule->last_rank, -1, demand->first_rank, run->size - 1, &demand->last_rank);
}

bool judging_fit(judging *j, lmx_run *run, lmx_error *error)
{
    const rulebook *book = &j->given.rules;
    bool valid = true;
    for (int i = 0; valid && i < book->lock_count; i++) {
        const lock_rule *lock = &book->locks[i];
        fitting f = {j->origin, lock->line, run->size, error};
        int *groups = lock->group_by
                          ? lmx_arena_allocate(&run->log.strings, (size_t)run->size, sizeof *groups)
                          : NULL;
        j->locks[i].groups = groups;
        j->locks[i].capacity = !lock->group && !groups;
        valid = fit_whole(f, lock->capacity, -1, 1, LMX_MOST_UNITS, &j->locks[i].capacity);
        for (int rank = 0; valid && groups && rank < run->size; groups[rank++]++)
            valid = fit_whole(f, lock->group_by, rank, 0, LMX_MOST_UNITS, &groups[rank]);
    }
    j->election.dead_rank = LMX_NOBODY;
    return valid &&
           fit_whole((fitting){j->origin, book->election.line, run->size, error},
                     book->election.dead_rank, -1, 0, run->size - 1, &j->election.dead_rank) &&
           fit_demand(j, &book->entries, run, &run->least_entries, error) &&
           fit_demand(j, &book->messages, run, &run->most_messages, error);
}

bool judging_has_requests(const judging *j)
{
    for (int i = 0; i < j->given.rules.lock_count; i++)
        if (j->locks[i].patterns[SAYS_REQUEST].source)
            return true;
    return false;
}

void judging_free(judging *j)
{
    for (section_rules *lock = j->locks; lock < j->locks + RULEBOOK_MOST_LOCKS; lock++) {
        for (int kind = 0; kind < LINE_KINDS; kind++)
            pattern_free(&lock->patterns[kind]);
        pattern_free(&lock->readers);
    }
    pattern_free(&j->election.announces);
    pattern_free(&j->election.dies);
    assignment_free(&j->given);
    lmx_text_free(&j->text);
    tags_free(&j->tags);
}

void judging_store(const judging *j, const options *given, lmx_text *out)
{
    lmx_text_add(out, "{\"version\":1");
    for (const option *each = judging_options; each->name; each++)
        lmx_write_string(out, each->name,
                         strcmp(each->name, "rules") == 0 ? j->text.at
                                                          : option_text(given, each->name));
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
