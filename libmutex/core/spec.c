#include "core/spec.h"

#include "core/family.h"
#include "core/registry.h"

#include <stdio.h>
#include <strings.h>

#define SEPARATORS " \t\r\n,"

const char *const lmx_progress_names[] = {"thread", "manual", NULL};
const char *const lmx_way_words[] = {"", LMX_COHORT, "one-sided", "default", NULL};
static const char *const broadcast_names[] = {"sends", "collective", NULL};
static const char *const layout_names[] = {"hardware", "rank", NULL};
static const char *const no_or_yes[] = {"no", "yes", NULL};

enum { NAME, UNITS, PROGRESS, BROADCAST, LAYOUT, QUORUMS, TREE, FIRST, BATCH, SURVIVE };
enum { COMMON_OPTIONS = SURVIVE + 1 };
enum { USUAL_BATCH = 32 };

typedef struct {
    char key[LMX_LONGEST_SPEC + 1], value[LMX_LONGEST_SPEC + 1];
    bool has_value;
} spec_word;

static const char *copy_until(char *to, const char *from, const char *stops)
{
    size_t length = strcspn(from, stops);
    memcpy(to, from, length);
    to[length] = '\0';
    return from + length;
}

/* Reads `key`, `key=value` or `key = "a value"`. Returns the rest, or NULL at the end. */
static const char *next_word(const char *text, spec_word *word)
{
    text += strspn(text, SEPARATORS);
    if (!*text)
        return NULL;
    text = copy_until(word->key, text, SEPARATORS "=");
    text += strspn(text, " \t");
    word->has_value = *text == '=';
    if (!word->has_value)
        return text;
    text += 1 + strspn(text + 1, " \t");
    if (*text != '"')
        return copy_until(word->value, text, SEPARATORS);
    text = copy_until(word->value, text + 1, "\"");
    return *text ? text + 1 : text;
}

static bool set_choice(int *field, const spec_word *word, const char *const *choices,
                       lmx_error *error)
{
    *field = lmx_choose("value", word->value, choices, error);
    if (*field < 0)
        lmx_error_prepend(error, "%s= has ", word->key);
    return *field >= 0;
}

static bool set_own_option(int *field, const spec_word *word, const lmx_option *option,
                           lmx_error *error)
{
    int64_t number;
    if (option->choices)
        return set_choice(field, word, option->choices, error);
    if (!lmx_parse_number(word->value, 0, option->most, &number))
        return lmx_fail(error, "%s= takes a number from 0 to %d, not \"%.64s\"", option->name,
                        option->most, word->value);
    *field = (int)number;
    return true;
}

static int usual_value(const lmx_option *option)
{
    return option->name && !option->choices ? LMX_UNSET : 0;
}

static bool set_broadcast(lmx_spec *spec, const spec_word *word, lmx_error *error)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    if (!set_choice(&spec->broadcast, word, broadcast_names, error))
        return false;
    if (spec->broadcast == LMX_BROADCAST_SENDS)
        return true;
    if (!(algorithm->traits & LMX_BROADCASTS))
        return lmx_fail(error, "%s never broadcasts; leave out broadcast=collective",
                        algorithm->name);
    if (algorithm->traits & LMX_NEEDS_FIFO)
        return lmx_fail(error,
                        "%s needs FIFO channels, and a collective could overtake its other "
                        "messages; leave out broadcast=collective",
                        algorithm->name);
    return true;
}

static bool set_option(lmx_spec *spec, const spec_word *word, lmx_error *error)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    const lmx_family_facts *family = &lmx_families[algorithm->family];
    bool by_own_word = family->units && strcasecmp(word->key, "units") != 0;
    const char *keys[COMMON_OPTIONS + LMX_MAX_OPTIONS + 1] = {
        "name",     by_own_word ? family->units : "units",
        "progress", "broadcast",
        "layout",   "quorums",
        "tree",     "first",
        "batch",    "survive"};
    for (int i = 0; i < LMX_MAX_OPTIONS; i++)
        keys[COMMON_OPTIONS + i] = algorithm->options[i].name;
    int key = lmx_choose("option", word->key, keys, error);
    /* An algorithm's own option may be older than the common one of that name. */
    for (int own = COMMON_OPTIONS; key >= FIRST && key < COMMON_OPTIONS && keys[own]; own++)
        key = strcasecmp(keys[own], keys[key]) == 0 ? own : key;
    if (key < 0 && !word->has_value &&
        (lmx_choice_index(word->key, lmx_way_words) > 0 ||
         lmx_registry_find(word->key, &(lmx_error){""})))
        return lmx_fail(
            error,
            "\"%.64s\" must come first in a spec, and only one algorithm or way can be named",
            word->key);
    if (key < 0) {
        lmx_error_prepend(error, "%s has ", algorithm->name);
        return false;
    }
    if (!word->has_value || !word->value[0])
        return lmx_fail(error, "the option %s needs a value, as in %s=VALUE", keys[key], keys[key]);
    if ((key == UNITS && !family->units) || (key == QUORUMS && algorithm->shape != LMX_QUORUMS) ||
        (key == TREE && algorithm->shape != LMX_TREE))
        return lmx_fail(error, "%s has no %s; leave out %s=", algorithm->name, keys[key],
                        keys[key]);

    if (key == BATCH && spec->way == LMX_BY_MESSAGES)
        return lmx_fail(error,
                        "batch= is an option of " LMX_COHORT ", as in \"" LMX_COHORT " batch=8\"");

    int64_t units;
    int most = family->has_items ? LMX_MOST_ITEMS : LMX_MOST_UNITS;
    switch (key) {
    case NAME:
        if (strlen(word->value) > LMX_LONGEST_NAME)
            return lmx_fail(error, "a name has at most %d bytes", LMX_LONGEST_NAME);
        memcpy(spec->name, word->value, strlen(word->value) + 1);
        return true;
    case UNITS:
        if (!lmx_parse_number(word->value, !family->has_groups, most, &units))
            return lmx_fail(error, "%s= takes a number from %d to %d, not \"%.64s\"", keys[key],
                            !family->has_groups, most, word->value);
        spec->units = (int)units;
        return true;
    case FIRST:
        return set_own_option(&spec->first, word, &(lmx_option){"first", .most = INT32_MAX}, error);
    case BATCH:
        if (!lmx_parse_number(word->value, 1, INT32_MAX, &units))
            return lmx_fail(error, "batch= takes a number from 1, not \"%.64s\"", word->value);
        spec->batch = (int)units;
        return true;
    case SURVIVE: return set_choice(&spec->survive, word, no_or_yes, error);
    case PROGRESS: return set_choice(&spec->progress, word, lmx_progress_names, error);
    case BROADCAST: return set_broadcast(spec, word, error);
    case LAYOUT: return set_choice(&spec->layout, word, layout_names, error);
    case QUORUMS: return set_choice(&spec->quorums, word, lmx_quorum_names, error);
    case TREE: return set_choice(&spec->tree, word, lmx_tree_names, error);
    default:
        key -= COMMON_OPTIONS;
        return set_own_option(&spec->options[key], word, &algorithm->options[key], error);
    }
}

static bool set_algorithm(lmx_spec *spec, const lmx_algorithm *algorithm)
{
    spec->algorithm = algorithm;
    for (int i = 0; algorithm && i < LMX_MAX_OPTIONS; i++)
        spec->options[i] = usual_value(&algorithm->options[i]);
    return algorithm;
}

/* Applies `text`, which may start with a way, and then with an algorithm's name. */
static bool apply(lmx_spec *spec, const char *text, lmx_error *error)
{
    spec_word word;
    const char *rest = next_word(text, &word);
    int way = rest && !word.has_value ? lmx_choice_index(word.key, lmx_way_words) : -1;
    if (way > LMX_BY_MESSAGES) {
        spec->way = (lmx_way_wanted)way;
        if (way == LMX_BY_COHORT || !spec->algorithm)
            set_algorithm(spec, lmx_registry_default(LMX_MUTEX));
        rest = next_word(text = rest, &word);
    }
    if (rest && !word.has_value && way <= LMX_BY_COHORT) {
        if (!set_algorithm(spec, lmx_registry_find(word.key, error)))
            return false;
        spec->way = way == LMX_BY_COHORT ? LMX_BY_COHORT : LMX_BY_MESSAGES;
        text = rest;
    }
    while (spec->algorithm && (text = next_word(text, &word)))
        if (!set_option(spec, &word, error))
            return false;
    return spec->algorithm || lmx_fail(error, "no algorithm is named; start with one, as in \"%s\"",
                                       lmx_registry_default(LMX_MUTEX)->name);
}

static bool parse(lmx_spec *spec, const lmx_algorithm *usual, const char *text,
                  const char *fallback, lmx_error *error)
{
    *spec = (lmx_spec){.units = LMX_UNSET,
                       .progress = LMX_UNSET,
                       .layout = LMX_UNSET,
                       .first = LMX_UNSET,
                       .way = LMX_ANY_WAY,
                       .batch = USUAL_BATCH};
    set_algorithm(spec, usual);
    if (strlen(text) > LMX_LONGEST_SPEC || (fallback && strlen(fallback) > LMX_LONGEST_SPEC))
        return lmx_fail(error, "a spec has at most %d bytes", LMX_LONGEST_SPEC);
    spec_word first;
    bool names_algorithm = next_word(text, &first) && !first.has_value;
    if (!names_algorithm && fallback && !apply(spec, fallback, error))
        return false;
    return apply(spec, text, error);
}

bool lmx_spec_parse(lmx_spec *spec, const char *text, const char *fallback, lmx_error *error)
{
    return parse(spec, NULL, text, fallback, error);
}

bool lmx_spec_parse_for(lmx_family family, lmx_spec *spec, const char *text, const char *fallback,
                        lmx_error *error)
{
    return parse(spec, lmx_registry_default(family), text, fallback, error);
}

void lmx_spec_format(const lmx_spec *spec, lmx_text *text)
{
    lmx_text_printf(text, "%s%s%s", lmx_way_words[spec->way], spec->way == LMX_BY_COHORT ? " " : "",
                    spec->way <= LMX_BY_COHORT ? spec->algorithm->name : "");
    if (spec->batch != USUAL_BATCH)
        lmx_text_printf(text, " batch=%d", spec->batch);
    if (spec->first != LMX_UNSET)
        lmx_text_printf(text, " first=%d", spec->first);
    for (int i = 0; i < LMX_MAX_OPTIONS; i++) {
        const lmx_option *option = &spec->algorithm->options[i];
        if (spec->options[i] == usual_value(option))
            continue;
        if (option->choices)
            lmx_text_printf(text, " %s=%s", option->name, option->choices[spec->options[i]]);
        else
            lmx_text_printf(text, " %s=%d", option->name, spec->options[i]);
    }
    if (spec->units != LMX_UNSET)
        lmx_text_printf(text, " %s=%d", lmx_families[spec->algorithm->family].units, spec->units);
    if (spec->quorums)
        lmx_text_printf(text, " quorums=%s", lmx_quorum_names[spec->quorums]);
    if (spec->tree)
        lmx_text_printf(text, " tree=%s", lmx_tree_names[spec->tree]);
    if (spec->broadcast)
        lmx_text_printf(text, " broadcast=%s", broadcast_names[spec->broadcast]);
}

static void list_option(lmx_text *text, const char *name, const char *const *choices)
{
    lmx_text_separate(text, " ");
    if (!choices)
        lmx_text_printf(text, "%s=N", name);
    for (int i = 0; choices && choices[i]; i++)
        lmx_text_printf(text, "%s%s%s", i ? "" : name, i ? "|" : "=", choices[i]);
}

void lmx_spec_list_options(const lmx_algorithm *algorithm, lmx_text *text)
{
    if (lmx_families[algorithm->family].units)
        list_option(text, lmx_families[algorithm->family].units, NULL);
    if (algorithm->shape == LMX_QUORUMS)
        list_option(text, "quorums", lmx_quorum_names);
    if (algorithm->shape == LMX_TREE)
        list_option(text, "tree", lmx_tree_names);
    if ((algorithm->traits & (LMX_BROADCASTS | LMX_NEEDS_FIFO)) == LMX_BROADCASTS)
        list_option(text, "broadcast", broadcast_names);
    for (int i = 0; i < LMX_MAX_OPTIONS && algorithm->options[i].name; i++)
        list_option(text, algorithm->options[i].name, algorithm->options[i].choices);
}

int lmx_spec_capacity(const lmx_spec *spec)
{
    const lmx_family_facts *family = &lmx_families[spec->algorithm->family];
    return spec->units != LMX_UNSET ? spec->units : !family->has_modes && !family->has_groups;
}

int lmx_spec_largest_request(const lmx_spec *spec)
{
    bool weighted = spec->units != LMX_UNSET && !lmx_families[spec->algorithm->family].has_groups &&
                    !(spec->algorithm->traits & LMX_SINGLE_UNITS);
    return weighted ? spec->units : 1;
}
