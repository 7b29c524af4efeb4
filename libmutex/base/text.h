/* Growing strings, and the few things that need to know about UTF-8. */
#ifndef LMX_TEXT_H
#define LMX_TEXT_H

#include "base/memory.h"

#include <libmutex/algorithm.h>
#include <stdarg.h>

/* Starts as zeros. Once written to, `at` is a C string. */
typedef LMX_ARRAY(char) lmx_text;

void lmx_text_add_bytes(lmx_text *text, const void *bytes, size_t length);
void lmx_text_add(lmx_text *text, const char *string);
void lmx_text_printf(lmx_text *text, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_text_vprintf(lmx_text *text, const char *format, va_list arguments) LMX_PRINTF(2, 0);
/* Adds `separator` unless the text is empty. */
void lmx_text_separate(lmx_text *text, const char *separator);
/* Adds a JSON string that is also safe inside an HTML script element. */
void lmx_text_add_json(lmx_text *text, const char *string);
/* Adds text that is safe on one line of a terminal: a line break or tab becomes a space, and any
 * other control code or broken character a "?". */
void lmx_text_add_printable(lmx_text *text, const char *string);
void lmx_text_clear(lmx_text *text);
void lmx_text_free(lmx_text *text);

static inline const char *lmx_text_string(const lmx_text *text)
{
    return text->at ? text->at : "";
}

/* The length of the character at `string`, or 0 if it is not valid UTF-8. */
int lmx_utf8_decode(const char *string, uint32_t *character);

/* Whether a terminal would obey this character, and not show it. */
static inline bool lmx_is_control(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character < 0xa0);
}

/* Whether all of `word` is a whole number from `least` to `most`. If not, `number` is kept. */
bool lmx_parse_number(const char *word, int64_t least, int64_t most, int64_t *number);

static inline const char *lmx_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
