#include "language/rulebook.h"

#include "language/formula.h"

#include <strings.h>

enum { TRIAL_SIZE = 1000, LONGEST_NAME = 40 };

typedef struct {
    word_reader *words;
    lmx_arena *memory;
    lmx_error *error;
} reader;

/* Captures are counted if `captures` is not NULL. */
static bool read_pattern(reader r, const char *what, const char **kept, size_t *captures)
{
    const char *source = words_quoted(r.words, what, r.error);
    pattern compiled;
    if (!source)
        return false;
    if (!pattern_compile(&compiled, source, r.error)) {
        lmx_error_prepend(r.error, "\"%.100s\" is no extended regular expression: ", source);
        return false;
    }
    if (captures)
        *captures = compiled.compiled.re_nsub;
    pattern_free(&compiled);
    *kept = lmx_arena_string(r.memory, source);
    return true;
}

static bool read_formula(reader r, int rank, const char **kept)
{
    double value;
    const char *start = r.words->at + strspn(r.words->at, " ");
    if (!formula_value_at(&r.words->at, TRIAL_SIZE, rank, &value, r.error))
        return false;
    size_t length = (size_t)(r.words->at - start);
    while (length && start[length - 1] == ' ')
        length--;
    *kept = lmx_arena_copy(r.memory, start, length);
    return true;
}

static int choose(reader r, const char *const *choices, unsigned *given)
{
    const char *word = words_next(r.words);
    int which = lmx_choose("word", word + strspn(word, "-"), choices, r.error);
    if (which >= 0 && *given & 1U << which) {
        lmx_error_set(r.error, "\"%s\" is given twice", choices[which]);
        return -1;
    }
    *given |= which >= 0 ? 1U << which : 0;
    return which;
}

static bool read_lock_word(reader r, lock_rule *lock, unsigned *given, size_t *captures)
{
    enum { READERS = LINE_KINDS, CAPACITY, RESOURCE, UNITS, GROUP };
    static const char *const choices[] = {"request",  "enter", "leave", "readers", "capacity",
                                          "resource", "units", "group", NULL};
    int which = choose(r, choices, given);
    if (which == GROUP && words_accept(r.words, "by"))
        return read_formula(r, 1, &lock->group_by);
    if (which >= RESOURCE)
        return words_int(r.words, "the number of a capture", 1, PATTERN_MOST_CAPTURES,
                         which == RESOURCE ? &lock->resource
                         : which == UNITS  ? &lock->units
                                           : &lock->group,
                         r.error);
    if (which == CAPACITY)
        return read_formula(r, -1, &lock->capacity);
    return which >= 0 && read_pattern(r, choices[which],
                                      which == READERS ? &lock->readers : &lock->patterns[which],
                                      which == SAYS_ENTER ? captures : NULL);
}

static const lock_rule *lock_named(const rulebook *book, const char *name)
{
    for (int i = 0; i < book->lock_count; i++)
        if (strcasecmp(book->locks[i].name, name) == 0)
            return &book->locks[i];
    return NULL;
}

bool rulebook_read_lock(rulebook *book, word_reader *words, lmx_arena *memory, lmx_error *error)
{
    const char *name = words_next(words);
    if (!name || strlen(name) > LONGEST_NAME || strpbrk(name, "\"'") ||
        lmx_choice_index(name, (const char *[]){"request", "enter", "leave", NULL}) >= 0)
        return lmx_fail(
            error,
            "a lock needs a name of one short word, as in: lock docks enter \"takes a dock\"");
    if (lock_named(book, name))
        return lmx_fail(error, "there is a lock \"%s\" already", name);
    if (book->lock_count == RULEBOOK_MOST_LOCKS)
        return lmx_fail(error, "there may be at most %d locks", RULEBOOK_MOST_LOCKS);
    lock_rule *lock = &book->locks[book->lock_count++];
    *lock = (lock_rule){lmx_arena_string(memory, name), words->number};
    size_t captures = 0;
    for (unsigned given = 0; words_remain(words);)
        if (!read_lock_word((reader){words, memory, error}, lock, &given, &captures))
            return false;
    if (!lock->patterns[SAYS_ENTER])
        return lmx_fail(error, "a lock needs an \"enter\" pattern");
    if ((size_t)lock->resource > captures || (size_t)lock->units > captures ||
        (size_t)lock->group > captures)
        return lmx_fail(
            error, "the \"enter\" pattern has only %zu capture%s; a capture is a part in brackets",
            captures, lmx_plural(captures));
    if (lock->units && !lock->capacity)
        return lmx_fail(error, "\"units\" needs \"capacity\", to say how many there are");
    return !lock->readers || !(lock->capacity || lock->group || lock->group_by) ||
           lmx_fail(error, "\"readers\" does not go with a capacity or a group");
}

bool rulebook_read_election(rulebook *book, word_reader *words, lmx_arena *memory, lmx_error *error)
{
    enum { HIGHEST, DEAD };
    reader r = {words, memory, error};
    election_rule *own = &book->election;
    size_t captures = 0;
    if (own->line)
        return lmx_fail(error, "there is an election already");
    own->line = words->number;
    if (!read_pattern(r, "election", &own->announces, &captures))
        return false;
    if (!captures)
        return lmx_fail(
            error, "the pattern needs a capture for the leader, as in \"the leader is (\\d+)\"");
    for (unsigned given = 0; words_remain(words);) {
        int which = choose(r, (const char *[]){"highest", "dead", NULL}, &given);
        if (which == HIGHEST)
            words_accept(words, "wins");
        own->highest_wins |= which == HIGHEST;
        if (which < 0 || (which == DEAD && !(words_accept(words, "rank")
                                                 ? read_formula(r, -1, &own->dead_rank)
                                                 : read_pattern(r, "dead", &own->dies, NULL))))
            return false;
    }
    return true;
}

bool rulebook_read_entries(rulebook *book, word_reader *words, lmx_arena *memory, lmx_error *error)
{
    reader r = {words, memory, error};
    bound_rule *own = &book->entries;
    if (own->line || !words_accept(words, "at") || !words_accept(words, "least"))
        return lmx_fail(error, "write this line once, as in \"entries at least 2\"");
    own->line = words->number;
    if (!read_formula(r, -1, &own->bound))
        return false;
    if (!words_accept(words, "ranks"))
        return true;
    return read_formula(r, -1, &own->first_rank) &&
           (words_accept(words, "to")
                ? read_formula(r, -1, &own->last_rank)
                : lmx_fail(error, "write the ranks as in \"ranks 1 to N-1\""));
}

/* ---- A student's own patterns ---- */

/* The file may repeat what the teacher's says, as a copy of it does. */
static bool agrees(const char *own, const char *given)
{
    return !own || (given && strcmp(own, given) == 0);
}

static bool bound_agrees(const bound_rule *own, const bound_rule *given, int *line)
{
    *line = own->line;
    return agrees(own->bound, given->bound) && agrees(own->first_rank, given->first_rank) &&
           agrees(own->last_rank, given->last_rank);
}

static size_t count_captures(const char *source)
{
    pattern compiled;
    if (!source || !pattern_compile(&compiled, source, &(lmx_error){0}))
        return 0;
    size_t count = compiled.compiled.re_nsub;
    pattern_free(&compiled);
    return count;
}

/* The teacher's rules read captures by number. With one more or one less, they would read something
 * else, such as the rank in place of the units. */
static bool captures_agree(const char *own, const char *given, lmx_error *error)
{
    size_t count = count_captures(own), wanted = count_captures(given);
    return !own || count == wanted ||
           lmx_fail(error,
                    "\"%.100s\" has %zu capture%s, but needs %zu, with the same meaning as in the "
                    "assignment's \"%.100s\"; a capture is a part in brackets",
                    own, count, lmx_plural(count), wanted, given);
}

static bool lock_captures_agree(const lock_rule *own, const lock_rule *given, lmx_error *error)
{
    for (int kind = 0; kind < LINE_KINDS; kind++) {
        bool is_read = given->resource || (kind != SAYS_REQUEST && given->units) ||
                       (kind == SAYS_ENTER && given->group);
        /* Where the teacher has no such line, the student's may name nothing. */
        if (!is_read || (!given->patterns[kind] && !count_captures(own->patterns[kind])))
            continue;
        if (!captures_agree(own->patterns[kind],
                            given->patterns[given->patterns[kind] ? kind : SAYS_ENTER], error))
            return false;
    }
    return true;
}

bool rulebook_take_patterns(rulebook *book, const rulebook *own, int *line, lmx_error *error)
{
    static const char only[] =
        "this file may give only the patterns of your lines; the other rules are the teacher's";
    for (const lock_rule *lock = own->locks; lock < own->locks + own->lock_count; lock++) {
        lock_rule *given = (lock_rule *)lock_named(book, lock->name);
        *line = lock->line;
        if (!given)
            return lmx_fail(error, "the assignment has no lock \"%s\"", lock->name);
        if (!agrees(lock->capacity, given->capacity) || !agrees(lock->group_by, given->group_by) ||
            (lock->readers && !given->readers) ||
            (lock->resource && lock->resource != given->resource) ||
            (lock->units && lock->units != given->units) ||
            (lock->group && lock->group != given->group))
            return lmx_fail(error, "%s", only);
        if (!lock_captures_agree(lock, given, error))
            return false;
        for (int kind = 0; kind < LINE_KINDS; kind++)
            given->patterns[kind] =
                lock->patterns[kind] ? lock->patterns[kind] : given->patterns[kind];
        given->readers = lock->readers ? lock->readers : given->readers;
    }
    election_rule *election = &book->election;
    *line = own->election.line;
    if (*line && (!election->line || !agrees(own->election.dead_rank, election->dead_rank) ||
                  (own->election.dies && !election->dies)))
        return lmx_fail(error, "%s", only);
    if (!captures_agree(own->election.announces, election->announces, error))
        return false;
    election->announces = own->election.announces ? own->election.announces : election->announces;
    election->dies = own->election.dies ? own->election.dies : election->dies;
    return (bound_agrees(&own->entries, &book->entries, line) &&
            bound_agrees(&own->messages, &book->messages, line)) ||
           lmx_fail(error, "%s", only);
}

/* ---- Writing ---- */

static void write_pattern(lmx_text *out, const char *word, const char *source)
{
    if (!source)
        return;
    lmx_text_printf(out, "%s \"", word);
    for (const char *c = source; *c; c++) {
        if (*c == '\\' && c[1])
            lmx_text_add_bytes(out, c++, 1);
        else if (*c == '"')
            lmx_text_add(out, "\\");
        lmx_text_add_bytes(out, c, 1);
    }
    lmx_text_add(out, "\"");
}

static void write_word(lmx_text *out, const char *word, const char *formula, int capture)
{
    if (formula)
        lmx_text_printf(out, " %s %s", word, formula);
    if (capture)
        lmx_text_printf(out, " %s %d", word, capture);
}

void rulebook_write_bound(const rulebook *book, const bound_rule *rule, lmx_text *out)
{
    lmx_text_printf(out, "%s %s", rule == &book->entries ? "entries at least" : "messages at most",
                    rule->bound);
    write_word(out, "ranks", rule->first_rank, 0);
    write_word(out, "to", rule->last_rank, 0);
}

void rulebook_write(const rulebook *book, lmx_text *out)
{
    for (const lock_rule *lock = book->locks; lock < book->locks + book->lock_count; lock++) {
        lmx_text_printf(out, "lock %s", lock->name);
        write_pattern(out, " request", lock->patterns[SAYS_REQUEST]);
        write_pattern(out, " enter", lock->patterns[SAYS_ENTER]);
        write_pattern(out, " leave", lock->patterns[SAYS_LEAVE]);
        write_pattern(out, " readers", lock->readers);
        write_word(out, "resource", NULL, lock->resource);
        write_word(out, "units", NULL, lock->units);
        write_word(out, lock->group ? "group" : "group by", lock->group_by, lock->group);
        write_word(out, "capacity", lock->capacity, 0);
        lmx_text_add(out, "\n");
    }
    write_pattern(out, "election", book->election.announces);
    write_pattern(out, " dead", book->election.dies);
    write_word(out, "dead rank", book->election.dead_rank, 0);
    lmx_text_add(out, book->election.highest_wins ? " highest wins\n"
                      : book->election.line       ? "\n"
                                                  : "");
    for (const bound_rule *rule = &book->entries; rule;
         rule = rule == &book->entries ? &book->messages : NULL) {
        if (rule->bound) {
            rulebook_write_bound(book, rule, out);
            lmx_text_add(out, "\n");
        }
    }
}
