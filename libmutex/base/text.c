#include "base/text.h"

#include <errno.h>
#include <stdio.h>

void lmx_text_add_bytes(lmx_text *text, const void *bytes, size_t length)
{
    LMX_RESERVE(*text, text->count + length + 1);
    if (length)
        memcpy(text->at + text->count, bytes, length);
    text->count += length;
    text->at[text->count] = '\0';
}

void lmx_text_add(lmx_text *text, const char *string)
{
    lmx_text_add_bytes(text, string, strlen(string));
}

void lmx_text_vprintf(lmx_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    LMX_RESERVE(*text, text->count + 64);
    size_t room = text->room - text->count;
    int length = vsnprintf(text->at + text->count, room, format, arguments);
    if (length > 0 && (size_t)length >= room) {
        LMX_RESERVE(*text, text->count + (size_t)length + 1);
        vsnprintf(text->at + text->count, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->count += length > 0 ? (size_t)length : 0;
    text->at[text->count] = '\0';
}

void lmx_text_printf(lmx_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lmx_text_vprintf(text, format, arguments);
    va_end(arguments);
}

void lmx_text_separate(lmx_text *text, const char *separator)
{
    if (text->count)
        lmx_text_add(text, separator);
}

void lmx_text_add_json(lmx_text *text, const char *string)
{
    lmx_text_add(text, "\"");
    const char *plain = string;
    while (*string) {
        uint32_t character;
        int length = lmx_utf8_decode(string, &character);
        if (length && !lmx_is_control(character) && character != '"' && character != '\\' &&
            character != '<') {
            string += length;
            continue;
        }
        lmx_text_add_bytes(text, plain, (size_t)(string - plain));
        if (length && (character == '"' || character == '\\'))
            lmx_text_printf(text, "\\%c", *string);
        else
            lmx_text_printf(text, "\\u%04x", length ? character : 0xfffd);
        plain = string += length ? length : 1;
    }
    lmx_text_add(text, plain);
    lmx_text_add(text, "\"");
}

void lmx_text_add_printable(lmx_text *text, const char *string)
{
    lmx_text_add(text, "");
    while (*string) {
        uint32_t character;
        int length = lmx_utf8_decode(string, &character);
        if (length && !lmx_is_control(character))
            lmx_text_add_bytes(text, string, (size_t)length);
        else
            lmx_text_add(text, strchr("\t\r\n", *string) ? " " : "?");
        string += length ? length : 1;
    }
}

void lmx_text_clear(lmx_text *text)
{
    text->count = 0;
    if (text->at)
        text->at[0] = '\0';
}

void lmx_text_free(lmx_text *text)
{
    free(text->at);
    *text = (lmx_text){0};
}

int lmx_utf8_decode(const char *string, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *character = value;
    return length;
}

bool lmx_parse_number(const char *word, int64_t least, int64_t most, int64_t *number)
{
    char *end;
    errno = 0;
    int64_t value = strtoll(word, &end, 10);
    if (end == word || *end || errno || value < least || value > most)
        return false;
    *number = value;
    return true;
}
