#include "report/width.h"

#include "base/text.h"

/* Without wcwidth, which would make the layout depend on the locale. */
int lmx_character_width(uint32_t c)
{
    bool combining =
        (c >= 0x300 && c < 0x370) || (c >= 0x200b && c < 0x2010) || (c >= 0xfe00 && c < 0xfe10);
    bool wide = (c >= 0x2e80 && c < 0xa4d0) || (c >= 0xac00 && c < 0xd7a4) ||
                (c >= 0xff01 && c < 0xff61) || (c >= 0x1f300 && c < 0x40000);
    return combining ? 0 : wide ? 2 : 1;
}

size_t lmx_next_character(const char *text, uint32_t *character)
{
    int length = lmx_utf8_decode(text, character);
    if (!length)
        *character = 0;
    return length ? (size_t)length : 1;
}

int lmx_text_width(const char *text, size_t bytes)
{
    int width = 0;
    for (size_t at = 0; at < bytes;) {
        uint32_t character;
        at += lmx_next_character(text + at, &character);
        width += lmx_character_width(character);
    }
    return width;
}
