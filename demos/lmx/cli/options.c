#include "cli/options.h"

#include "base/text.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <strings.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 24 };

static const option help_option[] = {{"help", NULL, NULL, 'h'}, {0}};

static void add_known(options *o, const option *list)
{
    for (; list && list->name; list++)
        o->known[o->count++] = list;
}

static bool refuse_unknown(const options *o, const char *word, lmx_error *error)
{
    const char *names[MOST_OPTIONS + 1] = {0};
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (int i = 0; i < o->count; i++)
        names[i] = o->known[i]->name;
    const char *nearest = lmx_nearest(name + strspn(name, "-"), names);
    lmx_error_set(error, "\"lmx %s\" has no option %s; ", o->argv[1], name);
    if (nearest)
        lmx_error_append(error, "did you mean --%s?", nearest);
    else
        lmx_error_append(error, "see \"lmx %s --help\"", o->argv[1]);
    return false;
}

static bool is_value(const char *word)
{
    return word && (word[0] != '-' || !word[1] || isdigit((unsigned char)word[1]));
}

/* `code` is getopt_long's. An abbreviation is refused, since a later option could make it
 * ambiguous. */
static bool take_option(options *o, int code, const char *word, lmx_error *error)
{
    int which = code - FIRST_LONG_CODE;
    for (int i = 0; i < o->count; i++)
        which = o->known[i]->letter == code ? i : which;
    if (which < 0 ||
        (code >= FIRST_LONG_CODE && strcspn(word + 2, "=") != strlen(o->known[which]->name)))
        return refuse_unknown(o, word, error);
    const option *given = o->known[which];
    char **words = o->argv + 1;
    if (!given->value && optarg)
        return lmx_fail(error, "--%s takes no value", given->name);
    o->values[which] = !given->value ? ""
                       : optarg      ? optarg + (code < FIRST_LONG_CODE && *optarg == '=')
                       : is_value(words[optind]) ? words[optind++]
                                                 : given->implied;
    return o->values[which] || lmx_fail(error, "%s needs a value", word);
}

bool options_parse(options *o, const command *chosen, char **argv, lmx_error *error)
{
    int argc = 0, operands = 0;
    char **words = argv + 1, letters[3 * MOST_OPTIONS + 2] = "-";
    while (words[argc])
        argc++;
    *o = (options){.argv = argv, .operands = lmx_allocate((size_t)argc + 2, sizeof(char *))};
    add_known(o, help_option);
    for (int i = 0; i < MOST_OPTION_LISTS; i++)
        add_known(o, chosen->options[i]);
    struct option longs[MOST_OPTIONS + 1] = {0};
    for (int i = 0; i < o->count; i++) {
        longs[i] = (struct option){o->known[i]->name, optional_argument, NULL, FIRST_LONG_CODE + i};
        if (o->known[i]->letter)
            snprintf(strchr(letters, 0), 4, "%c::", o->known[i]->letter);
    }
    opterr = 0;
    while (optind < argc && !(operands && chosen->most_operands == ANY_OPERANDS)) {
        const char *word = words[optind];
        if (is_value(word)) {
            o->operands[operands++] = words[optind++];
            continue;
        }
        int code = getopt_long(argc, words, letters, longs, NULL);
        if (code == -1)
            break;
        if (!take_option(o, code, word, error))
            return false;
    }
    while (optind < argc)
        o->operands[operands++] = words[optind++];
    if (chosen->most_operands == ANY_OPERANDS || operands <= chosen->most_operands ||
        option_text(o, "help"))
        return true;
    const char *extra = o->operands[chosen->most_operands];
    return lmx_fail(error, "unexpected \"%s\"%s", extra,
                    strchr(extra, '=') ? "; put an algorithm and its options in quotes" : "");
}

void options_print_help(const command *chosen)
{
    printf(chosen->most_operands == ANY_OPERANDS ? "usage: lmx %s [OPTIONS] %s\n%s\n\n"
                                                 : "usage: lmx %s %s [OPTIONS]\n%s\n\n",
           chosen->name, chosen->operands, chosen->purpose);
    if (chosen->about)
        printf("%s\n\n", chosen->about);
    for (int i = 0; i < MOST_OPTION_LISTS; i++) {
        for (const option *each = chosen->options[i]; each && each->name; each++) {
            int used = each->letter ? printf("  -%c, ", each->letter) : printf("  ");
            used += printf("--%s %s", each->name, each->value ? each->value : "");
            printf("%*s%s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 1, "", each->help);
        }
    }
}

const char *option_text(const options *o, const char *name)
{
    for (int i = 0; i < o->count; i++)
        if (strcmp(o->known[i]->name, name) == 0)
            return o->values[i];
    return NULL;
}

bool option_number(const options *o, const char *name, int64_t least, int64_t most, int64_t *value,
                   lmx_error *error)
{
    const char *text = option_text(o, name);
    return !text || lmx_parse_number(text, least, most, value) ||
           lmx_fail(error, "--%s takes a whole number from %lld to %lld, not \"%.64s\"", name,
                    (long long)least, (long long)most, text);
}

bool option_choice(const options *o, const char *name, const char *const *choices, int *value,
                   lmx_error *error)
{
    if (!option_text(o, name))
        return true;
    *value = lmx_choose("value", option_text(o, name), choices, error);
    if (*value < 0)
        lmx_error_prepend(error, "--%s has ", name);
    return *value >= 0;
}

/* A number, and perhaps one of the letters in `units`. */
static bool read_amount(const char *text, const char *units, const double *scales, double *amount)
{
    if (!text)
        return true;
    char *end;
    *amount = strtod(text, &end);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : units;
    if (!unit ||
        (*end && end[1] && strcasecmp(end + 1, "b") != 0 && strcasecmp(end + 1, "ib") != 0))
        return false;
    *amount *= scales[unit - units];
    return *amount > 0 && *amount < 1e15;
}

bool option_seconds(const options *o, const char *name, double *seconds, lmx_error *error)
{
    return read_amount(option_text(o, name), "smh", (double[]){1, 60, 3600}, seconds) ||
           lmx_fail(error, "--%s takes a time, such as 30 (seconds) or 10m", name);
}

bool option_bytes(const options *o, const char *name, size_t *bytes, lmx_error *error)
{
    double amount = (double)*bytes;
    if (!read_amount(option_text(o, name), "mkg", (double[]){1 << 20, 1 << 10, 1 << 30}, &amount))
        return lmx_fail(error, "--%s takes a size, such as 500M or 4G", name);
    *bytes = (size_t)amount;
    return true;
}

bool option_format(const options *o, const char *const *choices, int *value, lmx_error *error)
{
    const char *path = option_text(o, "output"), *ending = path ? strrchr(path, '.') : NULL;
    if (option_text(o, "format") || !ending || strchr(ending, '/') || strcmp(ending, ".txt") == 0)
        return option_choice(o, "format", choices, value, error);
    return (*value = lmx_choose("file ending", ending + 1, choices, error)) >= 0;
}

bool option_set(const char *name, const char *list, const char *const *choices, unsigned *set,
                lmx_error *error)
{
    while (list && *(list += strspn(list, ", "))) {
        char word[64];
        size_t length = strcspn(list, ", ");
        snprintf(word, sizeof word, "%.*s", (int)length, list);
        int part = lmx_choose("part", word, choices, error);
        if (part < 0) {
            lmx_error_prepend(error, "--%s has ", name);
            return false;
        }
        *set |= 1U << part;
        list += length;
    }
    return true;
}
