#include "recording/shapes.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum {
    MOST_KNOWN = 64,
    MOST_PAIRED = 24,
    MOST_SHOWN = 7,
    SHAPE_BYTES = 72,
    MOST_LINES = 20000,
    NUMBER = 1
};

typedef struct {
    char text[SHAPE_BYTES + 4]; /* with NUMBER for each number */
    size_t count;
    int number; /* in the order of their first lines */
} shape;

typedef struct {
    int shape, rank;
} line;

typedef struct {
    const lmx_run *run;
    shape all[MOST_KNOWN];
    int count;
    LMX_ARRAY(line) lines;
} survey;

static void add_line(survey *s, const lmx_event *event)
{
    shape own = {.number = s->count};
    size_t length = 0;
    for (const char *c = event->text;
         *c && (length < SHAPE_BYTES || ((*c & 0xc0) == 0x80 && length < SHAPE_BYTES + 3)); c++)
        if (!isdigit((unsigned char)*c) || !length || own.text[length - 1] != NUMBER)
            own.text[length++] = (char)(isdigit((unsigned char)*c) ? NUMBER : *c);
    int found = 0;
    while (found < s->count && strcmp(s->all[found].text, own.text) != 0)
        found++;
    if (found == MOST_KNOWN)
        return;
    if (found == s->count)
        s->all[s->count++] = own;
    s->all[found].count++;
    LMX_PUSH(s->lines, (line){found, event->rank});
}

static int by_frequency(const void *a, const void *b)
{
    const shape *first = a, *second = b;
    return first->count != second->count
               ? (first->count < second->count) - (first->count > second->count)
               : first->number - second->number;
}

static bool has_any(const shape *s, const char *const *stems)
{
    for (const char *c = s->text; *c; c++)
        for (const char *const *stem = stems; *stem; stem++)
            if (strncasecmp(c, *stem, strlen(*stem)) == 0)
                return true;
    return false;
}

/* How likely it is that these two shapes open and close a section. At each rank they must
 * alternate. The pair scores higher if its sections seldom overlap, and if it has words such as
 * "enter" and "leave". */
static double likelihood(const survey *s, const shape *opens, const shape *closes)
{
    static const char *const entering[] = {"enter", "acquir", "inside", "critical", "takes",
                                           "took",  "got ",   "start",  "begin",    NULL};
    static const char *const leaving[] = {"leav",   "left", "exit",   "releas", "free",
                                          "return", "done", "finish", "out",    NULL};
    static const char *const asking[] = {"ask", "want", "request", "wait", "try", NULL};
    bool *is_inside = lmx_allocate((size_t)s->run->size, sizeof *is_inside), in_turn = true;
    size_t inside = 0, overlaps = 0;
    for (const line *l = s->lines.at; in_turn && l < s->lines.at + s->lines.count; l++) {
        bool enters = l->shape == opens->number;
        if (!enters && l->shape != closes->number)
            continue;
        in_turn = is_inside[l->rank] != enters;
        is_inside[l->rank] = enters;
        overlaps += enters && inside;
        inside += enters ? 1 : (size_t)-1;
    }
    free(is_inside);
    return !in_turn ? 0
                    : 3 - 2 * (double)overlaps / (double)opens->count + has_any(opens, entering) +
                          has_any(closes, leaving) -
                          (has_any(opens, asking) + has_any(opens, leaving)) / 2.0 +
                          (opens->count > (size_t)s->run->size);
}

/* Suggests a pattern for a shape: its longest stretch with no number if no other shape has that,
 * and otherwise all of it. */
static void tell_pattern(const survey *s, const shape *own, char quote, lmx_error *error)
{
    char best[sizeof own->text] = "";
    for (const char *c = own->text; *c; c += *c == NUMBER) {
        size_t skipped = strspn(c, " ])}:,."), length = strcspn(c + skipped, "\001");
        const char *start = c + skipped;
        for (c = start + length; length && strchr(" [({:,=#", start[length - 1]);)
            length--;
        if (length > strlen(best))
            snprintf(best, sizeof best, "%.*s", (int)length, start);
    }
    for (const shape *other = s->all; other < s->all + s->count; other++)
        if (other != own && strstr(other->text, best))
            snprintf(best, sizeof best, "%s", own->text);
    lmx_error_append(error, "%c", quote);
    for (const char *c = best; *c; c++)
        lmx_error_append(error,
                         *c == NUMBER                  ? "\\d+"
                         : *c == quote                 ? "."
                         : strchr("\\.[()*+?{|^$", *c) ? "\\%c"
                                                       : "%c",
                         *c);
    lmx_error_append(error, "%c", quote);
}

static void offer_pair(const survey *s, offer_style style, lmx_error *error)
{
    const shape *opens = NULL, *closes = NULL,
                *end = s->all + (s->count < MOST_PAIRED ? s->count : MOST_PAIRED);
    double best = 0;
    for (const shape *a = s->all; a < end; a++) {
        for (const shape *b = s->all; b < end; b++) {
            double score = a == b ? 0 : likelihood(s, a, b);
            if (score > best) {
                best = score;
                opens = a;
                closes = b;
            }
        }
    }
    for (int i = 0; opens && i < 2; i++) {
        lmx_error_append(error, "%s %s%s ",
                         i ? "" : "\nThe likeliest pair is:", style == AS_OPTIONS ? "--" : "",
                         i ? "leave" : "enter");
        tell_pattern(s, i ? closes : opens, style == AS_OPTIONS ? '\'' : '"', error);
    }
}

void shapes_tell(const lmx_run *run, offer_style style, lmx_error *error)
{
    survey *s = lmx_allocate(1, sizeof *s);
    s->run = run;
    for (size_t i = 0; i < run->log.events.count && s->lines.count < MOST_LINES; i++)
        if (is_printed_line(&run->log.events.at[i]))
            add_line(s, &run->log.events.at[i]);
    qsort(s->all, (size_t)s->count, sizeof *s->all, by_frequency);
    lmx_error_append(error, s->count ? ". The program most often prints these, with # for a number:"
                                     : ": the program printed nothing");
    for (int i = 0; i < s->count && i < MOST_SHOWN; i++) {
        lmx_error_append(error, "\n%6zu  ", s->all[i].count);
        for (const char *c = s->all[i].text; *c; c++)
            lmx_error_append(error, "%c", *c == NUMBER ? '#' : *c);
    }
    if (style != WITH_NO_OFFER && !run->failure)
        offer_pair(s, style, error);
    free(s->lines.at);
    free(s);
}
