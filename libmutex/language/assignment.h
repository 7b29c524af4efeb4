/* Reads what a teacher asks of each submission. docs/teaching.md describes the language. */
#ifndef LMX_ASSIGNMENT_H
#define LMX_ASSIGNMENT_H

#include "language/rulebook.h"
#include "sim/measure.h"

enum { ASSIGNMENT_MOST_BYTES = 1 << 16, ASSIGNMENT_MOST_TESTS = 200 };

typedef enum { TEST_CHECK, TEST_RANDOM, TEST_MESSAGES, TEST_SCENARIO, TEST_EXPLORE } test_kind;

typedef struct {
    test_kind kind;
    int line, points;
    const char *name;
    int size, runs, skew;
    const char *entries; /* as --entries takes them */
    bool unordered, has_no_buffering;
    const char *time, *longest_delay; /* as `lmx explore` takes them; may be NULL */
    load_level load;
    lmx_cost bounds;
    const char *scenario; /* a path or a shipped name */
} assignment_test;

typedef struct {
    const char *title;
    bool needs_fairness, needs_no_starvation;
    int seconds, mebibytes; /* for each test */
    bool has_seconds;       /* the teacher has set them */
    LMX_ARRAY(assignment_test) tests;
    /* If there are rules, it is for plain programs. These commands may be NULL. */
    rulebook rules;
    const char *build, *run;
    lmx_arena memory;
} assignment;

/* Call assignment_free whatever this returns. */
bool assignment_parse(assignment *a, const char *origin, const char *text, size_t bytes,
                      lmx_error *error);
/* The same, for a file that need have no tests, but must have rules. */
bool assignment_parse_rules(assignment *a, const char *origin, const char *text, size_t bytes,
                            lmx_error *error);
/* Whether the text is meant as rules, even if it has mistakes: some line starts with "lock" or
 * "election" and has a pattern. It may be in any encoding. */
bool assignment_has_patterns(const char *text, size_t bytes);
/* The time limit of one of its `explore` tests. */
int assignment_explore_seconds(const assignment *a, const assignment_test *test);
void assignment_free(assignment *a);

#endif
