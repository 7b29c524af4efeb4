/* Grades one submission, and writes its feedback. */
#ifndef LMX_GRADING_MARKING_H
#define LMX_GRADING_MARKING_H

#include "grading/examiner.h"
#include "grading/workplace.h"

/* The same for all of a class. */
typedef struct {
    assignment assignment;
    const char **scenarios; /* their texts, by test */
    const grader *grader;
    const char *lmx, *class_folder, *grades_folder;
    bool is_unconfined;
    workplace work;
    int out_of;
} grading;

/* It has no pointers, so that processes can share it. */
typedef struct {
    bool is_done, is_built, is_refused, is_machine_at_fault;
    test_result results[ASSIGNMENT_MOST_TESTS], worst;
    int points;
} mark;

extern const char *const result_names[];

/* Checks first that the sandbox and the tools work. Otherwise every student would fail for a fault
 * of the machine. */
bool marking_is_possible(const grading *g, lmx_error *error);
/* Those that run at once must have different slots. */
bool mark_submission(const grading *g, int slot, const submission *own, mark *m, lmx_error *error);
const char *mark_result(const mark *m);

#endif
