/* What a program's printed lines say about its critical sections. */
#ifndef LMX_RECORDING_RULES_H
#define LMX_RECORDING_RULES_H

#include "recording/pattern.h"
#include "trace/run.h"

typedef enum { SAYS_REQUEST, SAYS_ENTER, SAYS_LEAVE, LINE_KINDS } line_kind;

extern const char *const line_kind_names[];

typedef struct {
    const char *name; /* NULL for the one lock of the command line */
    pattern patterns[LINE_KINDS], readers;
    const int *groups;          /* by rank, if they follow from that; or NULL */
    int capacity;               /* 0 for no limit */
    int resource, units, group; /* the numbers of their captures, or 0 */
} section_rules;

typedef struct {
    size_t index; /* of its note */
    line_kind kind;
    const char *resource, *group; /* NULL if the line does not say */
    int units;                    /* 0 likewise */
} section_line;

typedef struct {
    LMX_ARRAY(section_line) lines;
    bool matched[LINE_KINDS];
    lmx_arena memory;
} section_lines;

bool rules_read_lines(const section_rules *rules, const lmx_run *run, section_lines *found,
                      lmx_error *error);

/* Fails, with the shapes of the lines that were printed, if a pattern matched none. */
bool rules_all_matched(const section_rules *rules, const lmx_run *run, const section_lines *found,
                       lmx_error *error);

/* Whether some rank enters twice. */
bool rules_enter_twice(const lmx_run *run, const section_lines *found);
/* Whether a pattern has matched nothing, although the program has got far enough to print such a
 * line. */
bool rules_are_surely_wrong(const section_rules *rules, const lmx_run *run,
                            const section_lines *found);

void section_lines_free(section_lines *found);

#endif
