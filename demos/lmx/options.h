/* The command line. */
#ifndef LMX_OPTIONS_H
#define LMX_OPTIONS_H

#include "core/error.h"

typedef enum {
    OPTION_ALGORITHM,
    OPTION_PROCESSES,
    OPTION_ENTRIES,
    OPTION_SEED,
    OPTION_SIM,
    OPTION_FREE,
    OPTION_BY_RANK,
    OPTION_HIDE,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_COLOR,
    OPTION_WIDTH,
    OPTION_FROM,
    OPTION_DRAW,
    OPTION_FIRST,
    OPTION_NODES,
    OPTION_SYNTHETIC,
    OPTION_LOAD,
    OPTION_UNORDERED,
    OPTION_DROPS,
    OPTION_CRASHES,
    OPTION_SKEW,
    OPTION_TRAITORS,
    OPTION_RECOVER,
    OPTION_EARLY_TIMEOUTS,
    OPTION_VECTOR_CLOCKS,
    OPTION_RANDOM,
    OPTION_MAX_MEMORY,
    OPTION_MAX_TIME,
    OPTION_COUNT
} option;

#define ALLOWS(name) ((uint64_t)1 << OPTION_##name)

enum { MOST_OPERANDS = 2 };

typedef struct {
    char **argv;
    const char *values[OPTION_COUNT]; /* NULL if absent, "" for a switch */
    const char *operands[MOST_OPERANDS];
} options;

/* Reads what follows the command's name. */
bool options_parse(options *o, char **argv, uint64_t allowed, int most_operands, lmx_error *error);

/* Each leaves *value alone if the option is absent. */
bool option_number(const options *o, option which, int64_t least, int64_t most, int64_t *value,
                   lmx_error *error);
bool option_choice(const options *o, option which, const char *const *choices, int *value,
                   lmx_error *error);

#endif
