/* Parses any bytes as an assignment. What passes must have tests, each with a name,
 * and its rules must be the same once they are written and read again. */
#include "language/assignment.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assignment a;
    lmx_error error;
    if (assignment_parse(&a, "fuzz", (const char *)data, size, &error) &&
        (!a.tests.count || !a.tests.at[0].name))
        abort();
    assignment_free(&a);
    if (assignment_parse_rules(&a, "fuzz", (const char *)data, size, &error)) {
        assignment again;
        lmx_text first = {0}, second = {0};
        rulebook_write(&a.rules, &first);
        if (!assignment_parse_rules(&again, "again", first.at, first.count, &error))
            abort();
        rulebook_write(&again.rules, &second);
        if (strcmp(first.at, second.at) != 0)
            abort();
        assignment_free(&again);
        lmx_text_free(&first);
        lmx_text_free(&second);
    }
    assignment_free(&a);
    return 0;
}
