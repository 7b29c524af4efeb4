/* From the addresses in a program to files and lines, with binutils' addr2line. */
#ifndef LMX_SOURCE_PLACES_H
#define LMX_SOURCE_PLACES_H

#include "base/text.h"

#include <stdio.h>

/* `in` has an offset into the file at `path` on each line. Both streams are rewound. */
bool lmx_run_addr2line(const char *path, FILE *in, FILE *out);

/* Starts as zeros, but for `from`. Inlining gives an address several places, the innermost first.
 */
typedef struct {
    FILE *from;
    const char *path; /* NULL where the places of the next address begin */
    long line;        /* 0 with no debug information */
    char *function, *place;
    size_t function_room, place_room;
} lmx_answers;

bool lmx_next_answer(lmx_answers *a);
void lmx_answers_free(lmx_answers *a);

/* Makes the empty `name` "main.c", or with no line "main()". Returns false for a place in a system
 * header, in libmutex or in a binding. */
bool lmx_name_place(lmx_text *name, const char *path, long line, const char *function);
/* All of the above for one address, which gives such as "main.c:88". */
bool lmx_find_place(lmx_text *name, const char *path, uint64_t offset);

#endif
