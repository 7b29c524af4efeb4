/* A small JSON reader, since the project may depend on no other. */
#ifndef LMX_JSON_H
#define LMX_JSON_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Whole numbers above this are not exact in JSON. */
#define JSON_LARGEST_EXACT ((int64_t)1 << 53)

typedef enum { JSON_NULL, JSON_FLAG, JSON_NUMBER, JSON_STRING, JSON_LIST, JSON_OBJECT } json_kind;

typedef struct json {
    json_kind kind;
    const char *key;    /* in an object */
    const char *string; /* decoded */
    double number;      /* also 0 or 1 for a flag */
    int count;
    struct json *first, *next;
    const char *source; /* the value as written, in the parsed text */
    size_t source_length;
} json;

/* NULL unless all of `text` is one value. */
const json *json_parse(const char *text, lmx_arena *memory);

/* Each takes NULL, and gives NULL if there is no such member of that kind. */
const json *json_member(const json *object, const char *key);
const json *json_typed(const json *object, const char *key, json_kind kind);
const char *json_string(const json *object, const char *key);
/* False unless it is there and true. */
bool json_flag(const json *object, const char *key);

/* 0 unless it is there, and is a likely number of seconds. */
double json_seconds(const json *object, const char *key);

/* Whether `value` is a whole number in this range. */
bool json_integer(const json *value, int64_t least, int64_t most, int64_t *integer);

/* The items of a list, with -1 for any that is no int. */
int *json_integers(const json *list, lmx_arena *memory);

#define JSON_EACH(item, list)                                                                      \
    for (const json *item = (list) ? (list)->first : NULL; item; item = (item)->next) /* NOLINT */

#endif
