#include "language/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { DEEPEST = 32 };

typedef struct {
    const char *at;
    int size, rank, depth;
    bool failed;
} reader;

static bool accept(reader *r, const char *word)
{
    r->at += strspn(r->at, " \t");
    bool found = strncasecmp(r->at, word, strlen(word)) == 0;
    r->at += found ? strlen(word) : 0;
    return found;
}

static double sum(reader *r);

/* Reads one factor of a product. NAN if none stands here. */
static double factor(reader *r)
{
    double value = NAN;
    char *end;
    if (++r->depth > DEEPEST) {
        r->failed = true;
    } else if (accept(r, "N")) {
        value = r->size;
    } else if (r->rank >= 0 && accept(r, "rank")) {
        value = r->rank;
    } else if (accept(r, "sqrt") || accept(r, "√")) {
        r->failed |= isnan(value = sqrt(factor(r)));
    } else if (accept(r, "log")) {
        r->failed |= isnan(value = log2(factor(r)));
    } else if (accept(r, "(")) {
        value = sum(r);
        r->failed |= !accept(r, ")");
    } else if (isdigit((unsigned char)*r->at)) {
        value = strtod(r->at, &end);
        r->at = end;
    }
    r->depth--;
    return value;
}

static double product(reader *r)
{
    double value = factor(r);
    while (!r->failed && !isnan(value)) {
        bool is_rest = accept(r, "%") || accept(r, "mod"), divides = !is_rest && accept(r, "/"),
             is_marked = is_rest || divides || accept(r, "*") || accept(r, "×");
        double next = factor(r);
        if (isnan(next) && !is_marked)
            break;
        value = is_rest ? fmod(value, next) : divides ? value / next : value * next;
    }
    return value;
}

static double sum(reader *r)
{
    double value = product(r);
    for (bool adds; !r->failed && ((adds = accept(r, "+")) || accept(r, "-") || accept(r, "−") ||
                                   accept(r, "–"));)
        value += adds ? product(r) : -product(r);
    return value;
}

bool formula_value(const char **text, int size, double *value, lmx_error *error)
{
    return formula_value_at(text, size, -1, value, error);
}

bool formula_value_at(const char **text, int size, int rank, double *value, lmx_error *error)
{
    reader r = {*text, size, rank};
    *value = sum(&r);
    if (r.failed || !isfinite(*value))
        return lmx_fail(
            error,
            "\"%.64s\" is no formula; use numbers, N, + - * / %%, brackets, sqrt and log, "
            "as in 2(N-1)",
            *text + strspn(*text, " "));
    *text = r.at;
    return true;
}
