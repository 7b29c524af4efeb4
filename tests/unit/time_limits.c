/* The time that an assignment gives each `explore` test. */
#include "check.h"
#include "language/assignment.h"

#include <string.h>

#define TESTS "election \"leader (\\d+)\"\nexplore processes 3 5 runs 300\n"

static void expect(const char *text, int first, int second)
{
    assignment a;
    lmx_error error;
    CHECK(assignment_parse(&a, "a.txt", text, strlen(text), &error), "%s", error.text);
    CHECK_EQUAL(assignment_explore_seconds(&a, &a.tests.at[0]), first);
    CHECK_EQUAL(assignment_explore_seconds(&a, &a.tests.at[1]), second);
    assignment_free(&a);
}

int main(void)
{
    expect(TESTS, 150, 210);
    expect(TESTS "seconds 60\n", 60, 60);
    puts("passed");
    return 0;
}
