/* The command line. */
#ifndef LMX_CLI_OPTIONS_H
#define LMX_CLI_OPTIONS_H

#include "base/error.h"

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;
    char letter;         /* of its short form, or 0 */
    const char *implied; /* the value, if that may be left out */
} option;

enum { MOST_OPTION_LISTS = 5, MOST_OPTIONS = 48, ANY_OPERANDS = -1 };

typedef struct {
    char **argv;
    int count;
    const option *known[MOST_OPTIONS];
    const char *values[MOST_OPTIONS];
    const char **operands; /* followed by two NULLs */
} options;

typedef struct {
    const char *name, *operands, *purpose;
    const char *about;                        /* opens its help; may be NULL */
    const option *options[MOST_OPTION_LISTS]; /* each list ends with zeros */
    int (*run)(const options *o);             /* returns the exit status */
    int most_operands;  /* with ANY_OPERANDS, all words from the first operand on are operands */
    bool on_every_rank; /* or else, under a launcher, only on rank 0 */
} command;

/* Reads what follows the command's name. Free o->operands whatever this returns. */
bool options_parse(options *o, const command *chosen, char **argv, lmx_error *error);
void options_print_help(const command *chosen);

/* NULL if it was not given, and "" for a switch. */
const char *option_text(const options *o, const char *name);

/* Each leaves *value alone if the option was not given. */
bool option_number(const options *o, const char *name, int64_t least, int64_t most, int64_t *value,
                   lmx_error *error);
bool option_choice(const options *o, const char *name, const char *const *choices, int *value,
                   lmx_error *error);
/* A list of choices, which may be NULL. Sets a bit for each. */
bool option_set(const char *name, const char *list, const char *const *choices, unsigned *set,
                lmx_error *error);
/* From --format, or else from the ending of --output. The first choice is "text". */
bool option_format(const options *o, const char *const *choices, int *value, lmx_error *error);
/* Such as "30" or "10m". */
bool option_seconds(const options *o, const char *name, double *seconds, lmx_error *error);
/* Such as "500M" or "4G". A bare number is mebibytes. */
bool option_bytes(const options *o, const char *name, size_t *bytes, lmx_error *error);

#endif
