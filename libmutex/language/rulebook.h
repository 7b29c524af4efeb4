/* The lines of an assignment that say what a plain program's printed lines mean, and what must
 * hold. docs/explore.md describes them. Formulas are kept as text, since they depend on the size.
 */
#ifndef LMX_RULEBOOK_H
#define LMX_RULEBOOK_H

#include "language/words.h"
#include "recording/rules.h"

enum { RULEBOOK_MOST_LOCKS = 16 };

typedef struct {
    const char *name; /* NULL for the one lock of the command line */
    int line;
    const char *patterns[LINE_KINDS], *readers;
    int resource, units, group; /* captures, or 0 */
    const char *capacity, *group_by;
} lock_rule;

typedef struct {
    int line; /* 0 if there is none */
    const char *announces, *dies, *dead_rank;
    bool highest_wins;
} election_rule;

typedef struct {
    int line; /* 0 if there is none */
    const char *bound, *first_rank, *last_rank;
} bound_rule;

/* Starts as zeros. */
typedef struct {
    lock_rule locks[RULEBOOK_MOST_LOCKS];
    int lock_count;
    election_rule election;
    bound_rule entries, messages;
} rulebook;

static inline bool rulebook_is_given(const rulebook *book)
{
    return book->lock_count || book->election.line;
}

/* Each reads the rest of its line. */
bool rulebook_read_lock(rulebook *book, word_reader *words, lmx_arena *memory, lmx_error *error);
bool rulebook_read_election(rulebook *book, word_reader *words, lmx_arena *memory,
                            lmx_error *error);
bool rulebook_read_entries(rulebook *book, word_reader *words, lmx_arena *memory, lmx_error *error);

/* Takes a student's patterns, and refuses all else. *line is then that of the student's file. */
bool rulebook_take_patterns(rulebook *book, const rulebook *own, int *line, lmx_error *error);

void rulebook_write(const rulebook *book, lmx_text *out);
void rulebook_write_bound(const rulebook *book, const bound_rule *rule, lmx_text *out);

#endif
