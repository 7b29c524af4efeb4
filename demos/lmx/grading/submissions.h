/* What a class has handed in: a file or a folder for each student. */
#ifndef LMX_GRADING_SUBMISSIONS_H
#define LMX_GRADING_SUBMISSIONS_H

#include "base/text.h"
#include "launch/confined.h"

enum { MOST_FILES = 100 };

typedef struct {
    const char *name, *path;
    const char *file;  /* its own name, if it is no folder */
    word_list sources; /* of a plug-in, from the submission's folder */
} submission;

/* Starts as zeros, but for the first three. */
typedef struct {
    bool is_plain;
    const char *grades, *assignment; /* paths that are no submission */
    LMX_ARRAY(submission) all;
    lmx_arena memory;
} submissions;

bool submissions_find(submissions *s, const char *folder, lmx_error *error);
void submissions_free(submissions *s);
/* The path of a student's own rules, or NULL. It does not look in the folders `skipped`, whose
 * paths start with that of the submission. */
const char *submission_rules(const submission *own, const word_list *skipped, lmx_arena *memory);

/* Formats a string that lives as long as `memory`. */
const char *word(lmx_arena *memory, const char *format, ...) LMX_PRINTF(2, 3)
    __attribute__((returns_nonnull));

#endif
