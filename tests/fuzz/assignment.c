/* Parses any bytes as an assignment. What passes must have tests, each with a name. */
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
    return 0;
}
