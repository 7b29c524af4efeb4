/* The options that say how to read a recorded program, which `record` and `show` share. */
#ifndef LMX_CLI_JUDGING_H
#define LMX_CLI_JUDGING_H

#include "calls/rules.h"
#include "calls/tags.h"
#include "cli/options.h"
#include "trace/json.h"

extern const option judging_options[];

typedef struct {
    section_rules rules;
    tag_names tags;
} judging;

/* `stored` has the options that the run was recorded with, or is NULL. Those fill in what is not
 * given, but a new --enter starts afresh. Call judging_free whatever this returns. */
bool judging_choose(judging *j, const options *given, const json *stored, lmx_error *error);
void judging_free(judging *j);

/* Adds a JSON object of the given options and the program's name, to be stored. */
void judging_store(const options *given, lmx_text *out);

/* The usual slips of a command that runs the user's program, and keeps its recording in a folder.
 */
bool judging_check_program(const options *o, const char *folder, lmx_error *error);

#endif
