#include "formats/terminal.h"

#include <ctype.h>

static const char *const codes[] = {
    [PLAIN] = "0",
    [BOLD] = "1",
    [FAINT] = "2",
    [NARRATION] = "3",
    [GOOD] = "1;32",
    [BAD] = "1;31",
    [FIRST_TYPE_STYLE] = "34",
    "32",
    "35",
    "33",
    "36",
    "91",
    "94",
    "95",
    "92",
    "93",
};

style type_style(const terminal *f, const char *type)
{
    return (style)(FIRST_TYPE_STYLE + type_colour(&f->colours, type));
}

void terminal_paint(const terminal *f, lmx_text *out, style look, char character)
{
    if (f->coloured && look != PLAIN && character != ' ')
        lmx_text_printf(out, "\033[%sm%c\033[0m", codes[look], character);
    else
        lmx_text_add_bytes(out, &character, 1);
}

/* Spaces are written only once something follows them, so that no line ends in any. */
static void pay_spaces(terminal *f)
{
    for (; f->owed_spaces > 0; f->owed_spaces--)
        putc(' ', f->out);
}

void terminal_verbatim(terminal *f, const char *text, int width)
{
    size_t length = strlen(text), kept = length;
    while (kept && text[kept - 1] == ' ')
        kept--;
    if (kept)
        pay_spaces(f);
    fwrite(text, 1, kept, f->out);
    f->owed_spaces += (int)(length - kept);
    f->column += width;
}

void terminal_set_margin(terminal *f, const char *text, int width)
{
    lmx_text_clear(&f->margin);
    lmx_text_add(&f->margin, text);
    f->margin_width = width;
}

void terminal_hang(terminal *f)
{
    lmx_text_clear(&f->margin);
    lmx_text_printf(&f->margin, "%*s", f->column, "");
    f->margin_width = f->column;
}

void terminal_pad_to(terminal *f, int column)
{
    if (column > f->column) {
        f->owed_spaces += column - f->column;
        f->column = column;
    }
}

void terminal_break(terminal *f)
{
    putc('\n', f->out);
    f->column = f->owed_spaces = 0;
    terminal_verbatim(f, lmx_text_string(&f->margin), f->margin_width);
}

void terminal_end(terminal *f)
{
    terminal_set_margin(f, "", 0);
    terminal_break(f);
}

static style style_of(const terminal *f, style look, const char *word)
{
    for (int type = 0; f->lock && type < f->lock->type_count; type++) {
        size_t length = strlen(f->lock->types[type].name);
        if (strncmp(word, f->lock->types[type].name, length) == 0 &&
            !isalnum((unsigned char)word[length]))
            return type_style(f, f->lock->types[type].name);
    }
    return look;
}

static void add_word(terminal *f, style look, const char *word, size_t bytes)
{
    if (f->column + lmx_text_width(word, bytes) > f->width && f->column > f->margin_width)
        terminal_break(f);
    look = f->coloured ? style_of(f, look, word) : PLAIN;
    pay_spaces(f);
    if (look != PLAIN)
        fprintf(f->out, "\033[%sm", codes[look]);
    for (size_t at = 0, length; at < bytes; at += length) {
        uint32_t character;
        length = lmx_next_character(word + at, &character);
        if (f->column + lmx_character_width(character) > f->width && f->column > f->margin_width) {
            terminal_break(f);
            pay_spaces(f);
        }
        if (lmx_is_control(character))
            putc('?', f->out);
        else
            fwrite(word + at, 1, length, f->out);
        f->column += lmx_character_width(character);
    }
    if (look != PLAIN)
        fputs("\033[0m", f->out);
}

void terminal_add(terminal *f, style look, const char *text)
{
    while (*text) {
        size_t bytes = strcspn(text, " \t\n");
        if (bytes)
            add_word(f, look, text, bytes);
        else if (*text == '\n')
            terminal_break(f);
        else
            terminal_pad_to(f, f->column + 1);
        text += bytes ? bytes : 1;
    }
}

void terminal_printf(terminal *f, style look, const char *format, ...)
{
    lmx_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    lmx_text_vprintf(&text, format, arguments);
    va_end(arguments);
    terminal_add(f, look, text.at);
    lmx_text_free(&text);
}

void terminal_free(terminal *f)
{
    lmx_text_free(&f->margin);
}
