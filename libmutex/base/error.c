#include "base/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum { LONGEST_COMPARED = 64, MOST_LISTED = 24 };

void lmx_error_set(lmx_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void lmx_error_append(lmx_error *error, const char *format, ...)
{
    size_t used = strlen(error->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);
}

void lmx_error_prepend(lmx_error *error, const char *format, ...)
{
    lmx_error rest = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    lmx_error_append(error, "%s", rest.text);
}

int lmx_choice_index(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    return -1;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_COMPARED + 1], length = strnlen(b, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(diagonal + differ, smaller(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

const char *lmx_nearest(const char *word, const char *const *choices)
{
    const char *nearest = NULL;
    size_t length = strlen(word), to_beat = length < 3 ? 0 : smaller(length / 2, 4) + 1;
    for (; *choices; choices++) {
        bool abbreviates = length >= 3 && strncasecmp(word, *choices, length) == 0;
        size_t distance = abbreviates ? 1 : edit_distance(word, *choices);
        if (distance < to_beat) {
            to_beat = distance;
            nearest = *choices;
        }
    }
    return nearest;
}

int lmx_choose(const char *what, const char *word, const char *const *choices, lmx_error *error)
{
    int index = lmx_choice_index(word, choices);
    if (index >= 0)
        return index;
    lmx_error_set(error, "no %s \"%.64s\"", what, word);
    const char *nearest = lmx_nearest(word, choices);
    if (nearest) {
        lmx_error_append(error, "; did you mean \"%s\"?", nearest);
        return -1;
    }
    for (int i = 0; choices[i] && i <= MOST_LISTED; i++)
        lmx_error_append(error, "%s%s", i ? ", " : "; choose from ",
                         i < MOST_LISTED ? choices[i] : "...");
    return -1;
}
