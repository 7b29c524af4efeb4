/* The names of a program's tags, which are its message types. */
#ifndef LMX_RECORDING_TAGS_H
#define LMX_RECORDING_TAGS_H

#include "base/error.h"
#include "base/text.h"

typedef struct {
    int tag;
    const char *name;
} tag_name;

/* Starts as zeros. */
typedef struct {
    LMX_ARRAY(tag_name) known;
    size_t given;
    bool overflowed;
    lmx_arena memory;
} tag_names;

extern const char other_tags[];

/* Reads "1=REQUEST,2=ACK". */
bool tags_parse(tag_names *tags, const char *text, lmx_error *error);
/* Its given name, or "tag 7". A program that has very many tags gets other_tags for the rest. */
const char *tags_type(tag_names *tags, int tag);
/* Adds "ACK (tag 2)", or "tag 7". */
void tags_tell(lmx_text *out, const tag_names *tags, int tag);
void tags_free(tag_names *tags);

#endif
