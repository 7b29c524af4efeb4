/* One test of one submission, in a process of its own. */
#ifndef LMX_GRADE_TEST_H
#define LMX_GRADE_TEST_H

#include "language/assignment.h"
#include "launch/confined.h"

typedef enum { PASSED, UNFINISHED, FAILED } test_result;

typedef struct {
    const assignment *assignment;
    const char *lmx;      /* this program */
    const char *plugin;   /* the compiled submission */
    const char *scenario; /* a file to use for that */
    confinement limits;
} examiner;

typedef struct {
    test_result result;
    bool is_broken_off; /* with no verdict, which may be the machine's fault */
    lmx_text why;
    lmx_text replay; /* a scenario that shows a failure; may be empty */
} test_report;

/* `text` is that of the test's scenario, if it has one. */
test_report run_test(const examiner *e, const assignment_test *test, const char *text);

/* Adds the start of what the latest program has written to standard error. */
void quote_errors(const examiner *e, lmx_text *out);

#endif
