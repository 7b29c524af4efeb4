#include "grading/examiner.h"

#include "cli/status.h"
#include "grading/workplace.h"

#include <stdio.h>

enum { MOST_QUOTED = 4000, LEAST_COMPILING_SECONDS = 30 };

bool examiner_give(examiner *e, const char *name, const char *text, lmx_text *why)
{
    lmx_error error;
    bool written = workplace_write(word(&e->memory, "%s/%s", e->given, name), text, &error);
    if (!written)
        lmx_text_add(why, error.text);
    e->lacks_tool |= !written;
    return written;
}

int examiner_build(examiner *e, const char *const *words, lmx_text *why)
{
    confinement limits = e->limits;
    limits.seconds += LEAST_COMPILING_SECONDS;
    int status = run_confined(words, &limits);
    e->is_refused = status == BUILD_REFUSED;
    if (status == CONFINED_TOO_BIG) {
        lmx_text_printf(why, "The build has written more than %d MiB.", CONFINED_MOST_MEBIBYTES);
    } else if (status) {
        lmx_text_add(why, status == CONFINED_TOO_SLOW ? "The compiler did not finish."
                          : e->is_refused             ? "It cannot be graded as it is:"
                                                      : "It does not compile:");
        quote_errors(e, why);
    }
    return status;
}

void quote_errors(const examiner *e, lmx_text *out)
{
    char start[MOST_QUOTED + 1] = {0};
    FILE *in = fopen(e->limits.errors, "r");
    if (in && fread(start, 1, MOST_QUOTED, in))
        lmx_text_printf(out, "\n%s", start);
    if (in)
        fclose(in);
}

void report_no_verdict(const examiner *e, int status, test_report *report)
{
    report->is_broken_off = status >= 0;
    report->result = status < 0 || status == EXIT_INCOMPLETE ? UNFINISHED : FAILED;
    if (status == CONFINED_TOO_SLOW) {
        lmx_text_printf(&report->why, "it had not ended after %g s", e->limits.seconds);
    } else if (status == CONFINED_TOO_BIG) {
        lmx_text_printf(&report->why, "its files take more than %d MiB", CONFINED_MOST_MEBIBYTES);
    } else {
        lmx_text_add(&report->why, "it could not be run to the end:");
        quote_errors(e, &report->why);
    }
}
