/* What builds and tests one submission. Its programs start in a folder of their own, and find the
 * submission in "../handed-in" and what lmx gives them in "../given". */
#ifndef LMX_GRADING_EXAMINER_H
#define LMX_GRADING_EXAMINER_H

#include "grading/submissions.h"
#include "language/assignment.h"

enum { BUILD_LACKS_TOOL = 90, BUILD_REFUSED };

typedef enum { PASSED, UNFINISHED, FAILED } test_result;

typedef struct {
    const assignment *assignment;
    const char *const *scenarios; /* their texts, by test */
    const char *lmx;              /* this program */
    const char *given;            /* that folder, as lmx sees it */
    confinement limits;
    const char *folder, *command; /* of a plain program that has been built */
    const char *rules;            /* that it is judged by */
    bool lacks_tool;              /* a build failed, and the machine is to blame */
    bool is_refused;              /* a build failed, and not because of a compiler */
    lmx_arena memory;
} examiner;

typedef struct {
    test_result result;
    bool is_broken_off; /* with no verdict, which may be the machine's fault */
    lmx_text why;
    lmx_text evidence; /* a file that shows a failure; may be empty */
    lmx_text replay;   /* what to do with it */
} test_report;

/* One for plug-ins, and one for plain programs. */
typedef struct {
    const char *evidence_ending, *advice;
    const char *(*compiler)(void);
    /* Tries something that is known to work. If even that fails, the fault is the machine's and not
     * a student's. */
    bool (*control)(examiner *e, lmx_text *why);
    /* If it succeeds, `why` may say what was built. */
    bool (*build)(examiner *e, const submission *own, lmx_text *why);
    void (*test)(examiner *e, size_t index, test_report *report);
} grader;

extern const grader plugin_grader, program_grader;

/* Writes a file into "../given". */
bool examiner_give(examiner *e, const char *name, const char *text, lmx_text *why);
/* Runs a build, which gets more time than a test. It exits with BUILD_REFUSED if it cannot tell
 * what to build. */
int examiner_build(examiner *e, const char *const *words, lmx_text *why);
/* Adds the start of what the latest program has written to standard error. */
void quote_errors(const examiner *e, lmx_text *out);
/* For a test that gave no verdict. */
void report_no_verdict(const examiner *e, int status, test_report *report);

#endif
