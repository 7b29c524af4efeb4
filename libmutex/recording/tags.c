#include "recording/tags.h"

#include <limits.h>
#include <stdio.h>

enum { MOST_GIVEN = 256, MOST_UNNAMED = 32, LONGEST_NAME = 40 };

const char other_tags[] = "other tags";

static const tag_name *find(const tag_names *tags, int tag)
{
    for (size_t i = 0; i < tags->known.count; i++)
        if (tags->known.at[i].tag == tag)
            return &tags->known.at[i];
    return NULL;
}

bool tags_parse(tag_names *tags, const char *text, lmx_error *error)
{
    for (const char *at = text; at && *(at += strspn(at, ", "));) {
        char *end;
        long tag = strtol(at, &end, 10);
        const char *name = end + strspn(end, " ");
        bool valid = end > at && tag >= 0 && tag <= INT_MAX && *name == '=';
        name += valid ? 1 + strspn(name + 1, " ") : 0;
        size_t length = strcspn(name, ", ");
        if (!valid || !length || length > LONGEST_NAME)
            return lmx_fail(error,
                            "--tags takes a list such as 1=REQUEST,2=ACK, with names of up to %d "
                            "bytes, and not \"%.64s\"",
                            LONGEST_NAME, at);
        if (find(tags, (int)tag))
            return lmx_fail(error, "--tags names tag %ld twice", tag);
        if (++tags->given > MOST_GIVEN)
            return lmx_fail(error, "--tags names at most %d tags", MOST_GIVEN);
        LMX_PUSH(tags->known, (tag_name){(int)tag, lmx_arena_copy(&tags->memory, name, length)});
        at = name + length;
    }
    return true;
}

const char *tags_type(tag_names *tags, int tag)
{
    const tag_name *known = find(tags, tag);
    if (known)
        return known->name;
    if (tags->known.count >= tags->given + MOST_UNNAMED) {
        tags->overflowed = true;
        return other_tags;
    }
    char name[16];
    snprintf(name, sizeof name, "tag %d", tag);
    LMX_PUSH(tags->known, (tag_name){tag, lmx_arena_string(&tags->memory, name)});
    return tags->known.at[tags->known.count - 1].name;
}

void tags_tell(lmx_text *out, const tag_names *tags, int tag)
{
    const tag_name *known = find(tags, tag);
    if (known && known < tags->known.at + tags->given)
        lmx_text_printf(out, "%s (tag %d)", known->name, tag);
    else
        lmx_text_printf(out, "tag %d", tag);
}

void tags_free(tag_names *tags)
{
    free(tags->known.at);
    lmx_arena_free(&tags->memory);
}
