#include "launch/relay.h"

#include "cli/output_file.h"
#include "cli/status.h"
#include "launch/child.h"
#include "launch/launcher.h"
#include "trace/read.h"

#include <errno.h>
#include <unistd.h>

#define LAST_LINE "{\"event\":\"relayed\"}\n"

/* MPI libraries print warnings on either stream, so other lines are passed on. */
static bool collect(FILE *in, lmx_run *run, lmx_error *error)
{
    char *line = NULL;
    size_t room = 0;
    bool valid = true, complete = false;
    while (getline(&line, &room, in) > 0) {
        if (strcmp(line, LAST_LINE) == 0)
            complete = true;
        else if (line[0] != '{')
            fputs(line, stderr);
        else
            valid = valid && run_read_event_line(run, line, error);
    }
    free(line);
    return valid && (complete || lmx_fail(error, "%s did not finish the run", launcher_name()));
}

static bool relay(char **argv, FILE *input, lmx_run *run, lmx_error *error)
{
    int ends[2];
    if (pipe(ends) != 0)
        return lmx_fail(error, "cannot make a pipe (%s)", strerror(errno));
    bool started = launcher_start(argv, run->size, fileno(input), ends[1], error);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return false;
    }
    FILE *output = fdopen(ends[0], "r");
    bool collected = collect(output, run, error);
    fclose(output);
    if (child_wait() == EXIT_INCOMPLETE) /* a rank has said why */
        exit(EXIT_INCOMPLETE);
    return collected;
}

bool relay_run(char **argv, const lmx_text *scenario_text, lmx_run *run, lmx_error *error)
{
    bool relayed = false;
    FILE *input = tmpfile();
    if (!input ||
        fprintf(input, "%zu\n%s", scenario_text->count, lmx_text_string(scenario_text)) < 0 ||
        fflush(input) != 0 || lseek(fileno(input), 0, SEEK_SET) != 0)
        lmx_error_set(error, "cannot write a temporary file (%s)", strerror(errno));
    else
        relayed = relay(argv, input, run, error);
    if (input)
        fclose(input);
    if (!relayed) {
        lmx_error_prepend(error, "lmx: ");
        lmx_error_append(error, ". With --sim, lmx gives the same timeline and needs no MPI.");
    }
    return relayed;
}

bool relay_take_scenario(lmx_text *text, lmx_error *error)
{
    char line[32];
    size_t bytes = fgets(line, sizeof line, stdin) ? strtoul(line, NULL, 10) : SIZE_MAX;
    if (bytes != SIZE_MAX) {
        LMX_RESERVE(*text, bytes + 1);
        text->count = fread(text->at, 1, bytes, stdin);
        text->at[text->count] = '\0';
    }
    return text->count == bytes ||
           lmx_fail(error, "lmx: %s did not pass standard input to rank 0", launcher_name());
}

void relay_report(const lmx_run *run)
{
    lmx_text line = {0};
    setvbuf(results(), NULL, _IOFBF, 0);
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_text_clear(&line);
        lmx_write_event(&line, &run->log.events.at[i]);
        fputs(line.at, results());
    }
    fputs(LAST_LINE, results());
    fflush(results());
    lmx_text_free(&line);
}
