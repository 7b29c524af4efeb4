#include "recording/payload.h"

#include <math.h>
#include <stdio.h>

enum { MOST_VALUES = 6 };

typedef struct {
    lmx_text *items;
    const unsigned char *at, *end;
    int shown;
} reader;

static bool take(reader *r, void *value, size_t bytes)
{
    if ((size_t)(r->end - r->at) < bytes)
        return false;
    memcpy(value, r->at, bytes);
    r->at += bytes;
    return true;
}

static lmx_text *next_item(reader *r)
{
    r->shown++;
    lmx_text_separate(r->items, ",");
    return r->items;
}

static bool add_number(reader *r, tape_value_kind kind)
{
    if (kind == TAPE_FLOAT || kind == TAPE_DOUBLE) {
        float single = 0;
        double value = 0;
        if (kind == TAPE_FLOAT ? !take(r, &single, sizeof single) : !take(r, &value, sizeof value))
            return false;
        value = kind == TAPE_FLOAT ? single : value;
        lmx_text_printf(next_item(r), isfinite(value) ? "%.7g" : "\"%g\"", value);
        return true;
    }
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } bits;
    kind = kind == TAPE_CHARACTERS ? TAPE_INT8 : kind;
    if (kind < TAPE_INT8 || kind > TAPE_UINT64)
        return false;
    size_t bytes = (size_t)1 << (kind - TAPE_INT8) % 4;
    if (!take(r, &bits, bytes))
        return false;
    long long value = bytes == 1   ? bits.i8 + 0LL
                      : bytes == 2 ? bits.i16
                      : bytes == 4 ? bits.i32
                                   : bits.i64;
    if (kind < TAPE_UINT8)
        lmx_text_printf(next_item(r), "%lld", value);
    else
        lmx_text_printf(next_item(r), "%llu",
                        (unsigned long long)value & ~0ULL >> (64 - 8 * bytes));
    return true;
}

static void add_string(reader *r, size_t length)
{
    char raw[sizeof(tape_values)];
    lmx_text clean = {0};
    length = length < (size_t)(r->end - r->at) ? length : (size_t)(r->end - r->at);
    snprintf(raw, sizeof raw, "%.*s", (int)length, (const char *)r->at);
    r->at += length;
    lmx_text_add_printable(&clean, raw);
    lmx_text_add_json(next_item(r), lmx_text_string(&clean));
    lmx_text_free(&clean);
}

/* A small int also starts with a letter and a zero, so bytes need more letters to count as text. */
static bool is_text(const reader *r, size_t least)
{
    const unsigned char *c = r->at;
    while (c < r->end && (*c >= ' ' || *c == '\n') && *c < 0xf8)
        c++;
    return (size_t)(c - r->at) >= least && (c == r->end || !*c);
}

/* mpi4py sends an object as a pickle. This shows the numbers and strings in it, in their order. */
static void add_pickled(reader *r)
{
    unsigned char code, length, flipped[sizeof(double)];
    for (bool known = true; known && r->shown < MOST_VALUES && take(r, &code, 1);) {
        uint64_t bits = 0;
        switch (code) {
        case 'K': known = add_number(r, TAPE_UINT8); break;
        case 'M': known = add_number(r, TAPE_UINT16); break;
        case 'J': known = add_number(r, TAPE_INT32); break;
        case 0x88:
        case 0x89: lmx_text_add(next_item(r), code == 0x88 ? "true" : "false"); break;
        case 0x8c:
            if ((known = take(r, &length, 1)))
                add_string(r, length);
            break;
        case 'G':
            known = take(r, flipped, sizeof flipped);
            for (size_t i = 0; known && i < sizeof flipped; i++)
                bits = bits << 8 | flipped[i];
            r->shown += known && add_number(&(reader){r->items, (unsigned char *)&bits,
                                                      (unsigned char *)(&bits + 1)},
                                            TAPE_DOUBLE);
            break;
        case 0x80: known = take(r, &bits, 1); break;           /* the version */
        case 0x95: known = take(r, &bits, sizeof bits); break; /* a frame's length */
        default: known = code && strchr("N()]}aestub\x81\x85\x86\x87\x93\x94", code);
        }
    }
}

void payload_add_values(lmx_text *items, const tape_row *send)
{
    const tape_values *values = (const tape_values *)(send + 1);
    const unsigned char *start = (const unsigned char *)values + offsetof(tape_values, packed);
    reader r = {items, start, (const unsigned char *)values + send->bytes};
    uint8_t kinds[sizeof values->kinds];
    uint64_t bytes;
    memcpy(&bytes, (const char *)values, sizeof bytes);
    memcpy(kinds, (const char *)values + offsetof(tape_values, kinds), sizeof kinds);
    bool raw =
        kinds[0] == TAPE_BYTES || (kinds[0] == TAPE_CHARACTERS && kinds[1] <= TAPE_CHARACTERS);
    if (!kinds[0] && bytes) {
        lmx_text_printf(next_item(&r), "\"%llu bytes\"", (unsigned long long)bytes);
    } else if (raw && r.end - r.at > 2 && r.at[0] == 0x80 && r.at[1] >= 4 && r.at[1] <= 5 &&
               r.at[2]) {
        add_pickled(&r);
    } else if (raw && is_text(&r, kinds[0] == TAPE_CHARACTERS && bytes % sizeof(int32_t) ? 1 : 3)) {
        add_string(&r, bytes);
    } else {
        /* A struct that is sent as bytes is most often made of ints. */
        while (r.shown < MOST_VALUES && add_number(&r, !raw                      ? kinds[r.shown]
                                                       : bytes % sizeof(int32_t) ? TAPE_UINT8
                                                                                 : TAPE_INT32))
            continue;
        if ((uint64_t)(r.at - start) < bytes)
            lmx_text_add(next_item(&r), "\"…\"");
    }
}
