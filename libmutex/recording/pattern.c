#include "recording/pattern.h"

#include "base/text.h"

#include <locale.h>

enum { LONGEST_PATTERN = 1000 };

/* The same on every machine, whatever the user's own locale. Returns the one to go back to. */
static locale_t use_utf8(void)
{
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return uselocale(utf8);
}

static const char *class_of(char letter)
{
    return letter == 'd' || letter == 'D'   ? "0-9"
           : letter == 'w' || letter == 'W' ? "[:alnum:]_"
           : letter == 's' || letter == 'S' ? "[:space:]"
                                            : NULL;
}

/* From "[" to its "]". POSIX gives a backslash no meaning there, but people expect [\d.] to work.
 */
static const char *translate_list(const char *at, lmx_text *out)
{
    size_t opening = 1 + (at[1] == '^');
    opening += at[opening] == ']';
    lmx_text_add_bytes(out, at, opening);
    for (at += opening; *at && *at != ']';) {
        const char *named = at[0] == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
        size_t length = named ? (size_t)(named - at) + 2 : 1;
        if (at[0] == '\\' && at[1] >= 'a' && class_of(at[1])) {
            lmx_text_add(out, class_of(at[1]));
            length = 2;
        } else {
            lmx_text_add_bytes(out, at, length);
        }
        at += length;
    }
    return at;
}

static void translate(const char *at, lmx_text *out)
{
    while (*at) {
        size_t length = at[0] == '\\' && at[1] ? 2 : 1;
        if (*at == '[') {
            at = translate_list(at, out);
            continue;
        }
        if (length == 2 && class_of(at[1]))
            lmx_text_printf(out, "[%s%s]", at[1] < 'a' ? "^" : "", class_of(at[1]));
        else
            lmx_text_add_bytes(out, at, length);
        at += length;
    }
}

bool pattern_compile(pattern *p, const char *source, lmx_error *error)
{
    *p = (pattern){0};
    if (!source)
        return true;
    if (!*source || strlen(source) > LONGEST_PATTERN)
        return lmx_fail(error, "a pattern has from 1 to %d bytes", LONGEST_PATTERN);
    lmx_text posix = {0};
    translate(source, &posix);
    locale_t usual = use_utf8();
    int failure = regcomp(&p->compiled, posix.at, REG_EXTENDED);
    uselocale(usual);
    if (failure)
        regerror(failure, &p->compiled, error->text, sizeof error->text);
    p->source = failure ? NULL : source;
    lmx_text_free(&posix);
    return !failure;
}

bool pattern_matches(const pattern *p, const char *line, regmatch_t *captures)
{
    if (!p->source)
        return false;
    locale_t usual = use_utf8();
    /* Most lines do not match, and that is found far sooner without captures. */
    bool matches =
        regexec(&p->compiled, line, 0, NULL, 0) == 0 &&
        (!captures || regexec(&p->compiled, line, PATTERN_MOST_CAPTURES + 1, captures, 0) == 0);
    uselocale(usual);
    return matches;
}

void pattern_free(pattern *p)
{
    if (p->source)
        regfree(&p->compiled);
    p->source = NULL;
}
