#include "trace/json.h"

#include "base/text.h"

#include <ctype.h>

enum { DEEPEST = 16, REPLACEMENT_CHARACTER = 0xfffd };

typedef struct {
    const char *at;
    lmx_arena *memory;
} parser;

static bool accept(parser *p, const char *token)
{
    p->at += strspn(p->at, " \t\r\n");
    size_t length = strlen(token);
    if (strncmp(p->at, token, length) != 0)
        return false;
    p->at += length;
    return true;
}

static char *encode(char *out, uint32_t character)
{
    int extra = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)((extra ? 0xff80U >> extra : 0) | character >> 6 * extra);
    while (extra--)
        *out++ = (char)(0x80 | (character >> 6 * extra & 0x3f));
    return out;
}

static bool read_code_unit(parser *p, uint32_t *unit)
{
    char digits[5] = {0};
    if (p->at[0] != '\\' || p->at[1] != 'u')
        return false;
    for (int i = 0; i < 4; i++) {
        digits[i] = p->at[2 + i];
        if (!isxdigit((unsigned char)digits[i]))
            return false;
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    p->at += 6;
    return true;
}

static bool read_escape(parser *p, uint32_t *character)
{
    static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *simple = strchr(written, p->at[1]);
    if (simple) {
        *character = (uint32_t)meant[simple - written];
        p->at += 2;
        return true;
    }
    uint32_t low;
    if (!read_code_unit(p, character))
        return false;
    if (*character >> 10 == 0x36 && read_code_unit(p, &low) && low >> 10 == 0x37)
        *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
    else if (*character >> 11 == 0x1b || *character == 0)
        *character = REPLACEMENT_CHARACTER;
    return true;
}

/* After the opening quote. */
static const char *read_string(parser *p)
{
    const char *end = p->at;
    for (; *end != '"'; end += *end == '\\' ? 2 : 1)
        if ((unsigned char)*end < ' ' || (*end == '\\' && !end[1]))
            return NULL;
    char *string = lmx_arena_allocate(p->memory, (size_t)(end - p->at) + 1, 1), *out = string;
    while (p->at < end) {
        uint32_t character;
        if (*p->at != '\\') {
            int length = lmx_utf8_decode(p->at, &character);
            if (!length)
                return NULL;
            p->at += length;
        } else if (!read_escape(p, &character)) {
            return NULL;
        }
        out = encode(out, character);
    }
    p->at++;
    return string;
}

static bool skip_digits(parser *p)
{
    size_t digits = strspn(p->at, "0123456789");
    p->at += digits;
    return digits > 0;
}

/* strtod alone takes more than JSON does, and what passes here is copied into pages. */
static bool read_number(parser *p, json *value)
{
    value->number = strtod(p->at, NULL);
    p->at += *p->at == '-';
    if (*p->at == '0')
        p->at++;
    else if (!skip_digits(p))
        return false;
    if (*p->at == '.' && (p->at++, !skip_digits(p)))
        return false;
    if (*p->at != 'e' && *p->at != 'E')
        return true;
    p->at += p->at[1] == '+' || p->at[1] == '-' ? 2 : 1;
    return skip_digits(p);
}

static json *read_value(parser *p, int depth);

static bool read_items(parser *p, json *parent, const char *closer, int depth)
{
    if (accept(p, closer))
        return true;
    json **link = &parent->first;
    do {
        const char *key = NULL;
        if (parent->kind == JSON_OBJECT) {
            key = accept(p, "\"") ? read_string(p) : NULL;
            if (!key || !accept(p, ":"))
                return false;
        }
        *link = read_value(p, depth + 1);
        if (!*link)
            return false;
        (*link)->key = key;
        link = &(*link)->next;
        parent->count++;
    } while (accept(p, ","));
    return accept(p, closer);
}

static json *read_value(parser *p, int depth)
{
    if (depth > DEEPEST)
        return NULL;
    json *value = lmx_arena_allocate(p->memory, 1, sizeof *value);
    bool valid = true;
    accept(p, "");
    value->source = p->at;
    if (accept(p, "\"")) {
        value->kind = JSON_STRING;
        value->string = read_string(p);
        valid = value->string;
    } else if (*p->at == '-' || isdigit((unsigned char)*p->at)) {
        value->kind = JSON_NUMBER;
        valid = read_number(p, value);
    } else if (accept(p, "{")) {
        value->kind = JSON_OBJECT;
        valid = read_items(p, value, "}", depth);
    } else if (accept(p, "[")) {
        value->kind = JSON_LIST;
        valid = read_items(p, value, "]", depth);
    } else if (!accept(p, "null")) {
        value->kind = JSON_FLAG;
        value->number = *p->at == 't';
        valid = accept(p, "true") || accept(p, "false");
    }
    value->source_length = (size_t)(p->at - value->source);
    return valid ? value : NULL;
}

const json *json_parse(const char *text, lmx_arena *memory)
{
    parser p = {text, memory};
    const json *value = text ? read_value(&p, 0) : NULL;
    return value && accept(&p, "") && !*p.at ? value : NULL;
}

const json *json_member(const json *object, const char *key)
{
    JSON_EACH (member, object)
        if (member->key && strcmp(member->key, key) == 0)
            return member;
    return NULL;
}

const json *json_typed(const json *object, const char *key, json_kind kind)
{
    const json *member = json_member(object, key);
    return member && member->kind == kind ? member : NULL;
}

const char *json_string(const json *object, const char *key)
{
    const json *member = json_member(object, key);
    return member ? member->string : NULL;
}

bool json_flag(const json *object, const char *key)
{
    const json *member = json_typed(object, key, JSON_FLAG);
    return member && member->number != 0;
}

bool json_integer(const json *value, int64_t least, int64_t most, int64_t *integer)
{
    if (!value || value->kind != JSON_NUMBER ||
        !(value->number > -0x1p63 && value->number < 0x1p63))
        return false;
    /* A double would round the last digits of a large clock. */
    char *end;
    *integer = strtoll(value->source, &end, 10);
    if (end != value->source + value->source_length) {
        *integer = (int64_t)value->number;
        if ((double)*integer != value->number)
            return false;
    }
    return *integer >= least && *integer <= most;
}

int *json_integers(const json *list, lmx_arena *memory)
{
    int *integers = lmx_arena_allocate(memory, (size_t)list->count, sizeof(int)), count = 0;
    JSON_EACH (item, list) {
        int64_t integer;
        integers[count++] = json_integer(item, INT32_MIN, INT32_MAX, &integer) ? (int)integer : -1;
    }
    return integers;
}

double json_seconds(const json *object, const char *key)
{
    const json *time = json_typed(object, key, JSON_NUMBER);
    return time && time->number > 0 && time->number < 1e12 ? time->number : 0;
}
