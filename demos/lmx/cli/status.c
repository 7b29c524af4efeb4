#include "cli/status.h"

#include "base/text.h"
#include "mpi/transport/launch.h"

#include <stdio.h>

void print_error(const lmx_error *error)
{
    lmx_error copy = *error;
    lmx_text safe = {0};
    for (char *rest, *line = strtok_r(copy.text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        lmx_text_add_printable(&safe, line);
        lmx_text_add(&safe, "\n");
    }
    fputs(lmx_text_string(&safe), stderr);
    lmx_text_free(&safe);
}

int refuse(const lmx_error *error)
{
    if (lmx_launched_rank() > 0)
        return EXIT_HELD; /* a failure here could get rank 0 killed before it has spoken */
    print_error(error);
    return EXIT_BAD_INPUT;
}

int refuse_usage(lmx_error *error)
{
    lmx_error_prepend(error, "lmx: ");
    return refuse(error);
}
