/* The options that say what a recorded program's lines and tags mean. */
#ifndef LMX_CLI_JUDGING_H
#define LMX_CLI_JUDGING_H

#include "cli/options.h"
#include "language/assignment.h"
#include "recording/announcements.h"
#include "recording/rules.h"
#include "recording/tags.h"
#include "trace/json.h"

extern const option judging_options[];

typedef struct {
    assignment given; /* its rules are those of --rules, or one lock from the other options */
    const char *origin;
    lmx_text text; /* of that file */
    section_rules locks[RULEBOOK_MOST_LOCKS];
    election_rules election;
    tag_names tags;
} judging;

/* Takes what was not given from `stored`, which may be NULL. Call judging_free whatever this
 * returns. */
bool judging_choose(judging *j, const options *given, const json *stored, lmx_error *error);
/* Works out the formulas for this run, and gives it the bounds. */
bool judging_fit(judging *j, lmx_run *run, lmx_error *error);
bool judging_has_requests(const judging *j);
void judging_free(judging *j);

/* As JSON, for the recording. */
void judging_store(const judging *j, const options *given, lmx_text *out);

/* Catches the usual mistakes in the command line of `lmx record` or `lmx explore`: in the user's
 * program, or in the folder for its recording. */
bool judging_check_program(const options *o, const char *folder, lmx_error *error);

#endif
