#include "options.h"

#include "core/text.h"

#include <stdio.h>

static const struct {
    const char *name, *short_name;
    bool is_switch;
    const char *implied; /* the value, if it may be left out */
} table[OPTION_COUNT] = {
    [OPTION_ALGORITHM] = {"--algorithm", "-a"},
    [OPTION_PROCESSES] = {"--processes", "-n"},
    [OPTION_ENTRIES] = {"--entries"},
    [OPTION_SEED] = {"--seed"},
    [OPTION_SIM] = {"--sim", .is_switch = true},
    [OPTION_FREE] = {"--free", .is_switch = true},
    [OPTION_BY_RANK] = {"--by-rank", .is_switch = true},
    [OPTION_HIDE] = {"--hide", .implied = "clocks,reasons,state,summary"},
    [OPTION_FORMAT] = {"--format"},
    [OPTION_OUTPUT] = {"--output", "-o"},
    [OPTION_COLOR] = {"--color", .implied = "always"},
    [OPTION_WIDTH] = {"--width"},
    [OPTION_FROM] = {"--from"},
    [OPTION_DRAW] = {"--draw"},
    [OPTION_FIRST] = {"--first"},
    [OPTION_NODES] = {"--nodes"},
    [OPTION_SYNTHETIC] = {"--synthetic"},
    [OPTION_LOAD] = {"--load"},
    [OPTION_UNORDERED] = {"--unordered", .is_switch = true},
    [OPTION_DROPS] = {"--drops"},
    [OPTION_CRASHES] = {"--crashes"},
    [OPTION_SKEW] = {"--skew", .implied = "10"},
    [OPTION_TRAITORS] = {"--traitors"},
    [OPTION_RECOVER] = {"--recover", .is_switch = true},
    [OPTION_EARLY_TIMEOUTS] = {"--early-timeouts", .is_switch = true},
    [OPTION_VECTOR_CLOCKS] = {"--vector-clocks", .is_switch = true},
    [OPTION_RANDOM] = {"--random"},
    [OPTION_MAX_MEMORY] = {"--max-memory"},
    [OPTION_MAX_TIME] = {"--max-time"},
};

static int find_option(const char *name, const char *command, uint64_t allowed, lmx_error *error)
{
    const char *names[OPTION_COUNT + 1] = {0};
    int count = 0;
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!(allowed >> i & 1))
            continue;
        if (strcmp(name, table[i].name) == 0 ||
            (table[i].short_name && strcmp(name, table[i].short_name) == 0))
            return i;
        names[count++] = table[i].name;
    }
    const char *nearest = lmx_nearest(name, names);
    lmx_error_set(error, "\"lmx %s\" has no option %s; ", command, name);
    if (nearest)
        lmx_error_append(error, "did you mean %s?", nearest);
    else
        lmx_error_append(error, "see \"lmx %s --help\"", command);
    return -1;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && (word[1] < '0' || word[1] > '9');
}

bool options_parse(options *o, char **argv, uint64_t allowed, int most_operands, lmx_error *error)
{
    *o = (options){.argv = argv};
    int operands = 0;
    for (char **word = argv + 2; *word; word++) {
        if (!is_option(*word)) {
            if (operands == most_operands)
                return lmx_fail(error, "unexpected \"%s\"%s", *word,
                                strchr(*word, '=') ? "; put an algorithm and its options in quotes"
                                                   : "");
            o->operands[operands++] = *word;
            continue;
        }
        char name[64];
        const char *equals = strchr(*word, '=');
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*word, "="), *word);
        int which = find_option(name, argv[1], allowed, error);
        if (which < 0)
            return false;
        if (table[which].is_switch && equals)
            return lmx_fail(error, "%s takes no value", name);
        o->values[which] = table[which].is_switch           ? ""
                           : equals                         ? equals + 1
                           : word[1] && !is_option(word[1]) ? *++word
                                                            : table[which].implied;
        if (!o->values[which])
            return lmx_fail(error, "%s needs a value", name);
    }
    return true;
}

bool option_number(const options *o, option which, int64_t least, int64_t most, int64_t *value,
                   lmx_error *error)
{
    return !o->values[which] || lmx_parse_number(o->values[which], least, most, value) ||
           lmx_fail(error, "%s takes a whole number from %lld to %lld, not \"%.64s\"",
                    table[which].name, (long long)least, (long long)most, o->values[which]);
}

bool option_choice(const options *o, option which, const char *const *choices, int *value,
                   lmx_error *error)
{
    if (!o->values[which])
        return true;
    *value = lmx_choose("value", o->values[which], choices, error);
    if (*value < 0)
        lmx_error_prepend(error, "%s has ", table[which].name);
    return *value >= 0;
}
