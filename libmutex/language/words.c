#include "language/words.h"

#include <strings.h>

#define SEPARATORS " ,"

enum { NO_BREAK_SPACE = 0xa0, BYTE_ORDER_MARK = 0xfeff };

static bool ends_line(const char *text, size_t left)
{
    return *text == '\n' || (*text == '\r' && (left == 1 || text[1] != '\n'));
}

/* The length of a character, which may be cut short by the end of the text. */
static int decode(const char *text, size_t left, uint32_t *character)
{
    char padded[5] = {0};
    memcpy(padded, text, left < 4 ? left : 4);
    return lmx_utf8_decode(padded, character);
}

bool words_check_encoding(const char *text, size_t bytes, int *line, lmx_error *error)
{
    *line = 1;
    for (size_t at = 0; at < bytes;) {
        uint32_t character;
        int length = decode(text + at, bytes - at, &character);
        if (!length || !character)
            return lmx_fail(error, "this is not UTF-8 text (byte 0x%02x); save the file as UTF-8",
                            (unsigned char)text[at]);
        *line += ends_line(text + at, bytes - at);
        at += (size_t)length;
    }
    return true;
}

word_reader words_open(const char *text, size_t bytes)
{
    return (word_reader){.text = text, .bytes = bytes, .at = ""};
}

bool words_next_line(word_reader *reader)
{
    if (!reader->bytes)
        return false;
    lmx_text_clear(&reader->line);
    for (bool last = false; reader->bytes && !last;) {
        uint32_t character;
        size_t length = (size_t)decode(reader->text, reader->bytes, &character);
        last = ends_line(reader->text, reader->bytes);
        if (character < ' ' || character == NO_BREAK_SPACE || character == BYTE_ORDER_MARK)
            lmx_text_add(&reader->line, " ");
        else
            lmx_text_add_bytes(&reader->line, reader->text, length);
        reader->text += length;
        reader->bytes -= length;
    }
    reader->number++;
    reader->at = reader->line.at;
    return true;
}

void words_close(word_reader *reader)
{
    lmx_text_free(&reader->line);
    lmx_text_free(&reader->word);
}

bool words_remain(word_reader *reader)
{
    reader->at += strspn(reader->at, SEPARATORS);
    return *reader->at && *reader->at != '#';
}

const char *words_next(word_reader *reader)
{
    if (!words_remain(reader))
        return NULL;
    size_t length = strcspn(reader->at, SEPARATORS "#");
    lmx_text_clear(&reader->word);
    lmx_text_add_bytes(&reader->word, reader->at, length);
    reader->at += length;
    return reader->word.at;
}

bool words_accept(word_reader *reader, const char *keyword)
{
    const char *before = reader->at, *word = words_next(reader);
    if (word && strcasecmp(word, keyword) == 0)
        return true;
    reader->at = before;
    return false;
}

void words_ignore(word_reader *reader, const char *marks)
{
    for (char *c = reader->line.at + (reader->at - reader->line.at); *c; c++)
        if (strchr(marks, *c))
            *c = ' ';
}

void words_isolate(word_reader *reader, const char *marks)
{
    lmx_text spaced = {0};
    lmx_text_add(&spaced, "");
    for (const char *c = reader->at; *c; c++)
        lmx_text_printf(&spaced, strchr(marks, *c) ? " %c " : "%c", *c);
    lmx_text_free(&reader->line);
    reader->line = spaced;
    reader->at = spaced.at;
}

const char *words_rest(word_reader *reader, bool with_comment)
{
    const char *start = reader->at + strspn(reader->at, " ");
    size_t length = strcspn(start, with_comment ? "" : "#");
    reader->at = start + length;
    while (length && start[length - 1] == ' ')
        length--;
    lmx_text_clear(&reader->word);
    lmx_text_add_bytes(&reader->word, start, length);
    return reader->word.at;
}

const char *words_quoted(word_reader *reader, const char *what, lmx_error *error)
{
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"“", "”"}, {"„", "”"}, {"‘", "’"}};
    const char *closing = NULL;
    words_remain(reader);
    for (int i = 0; i < LMX_LENGTH(quotes) && !closing; i++) {
        if (strncmp(reader->at, quotes[i][0], strlen(quotes[i][0])) == 0) {
            reader->at += strlen(quotes[i][0]);
            closing = quotes[i][1];
        }
    }
    lmx_text_clear(&reader->word);
    while (closing && *reader->at && strncmp(reader->at, closing, strlen(closing)) != 0) {
        size_t length = reader->at[0] == '\\' && reader->at[1] ? 2 : 1,
               skipped = length == 2 && reader->at[1] == *closing;
        lmx_text_add_bytes(&reader->word, reader->at + skipped, length - skipped);
        reader->at += length;
    }
    if (!closing || !*reader->at) {
        lmx_error_set(error,
                      closing ? "the quote after \"%s\" is not closed"
                              : "\"%s\" needs a pattern in quotes",
                      what);
        return NULL;
    }
    reader->at += strlen(closing);
    return lmx_text_string(&reader->word);
}

bool words_number(word_reader *reader, const char *what, int64_t least, int64_t most,
                  int64_t *number, lmx_error *error)
{
    const char *word = words_next(reader);
    if (!word)
        return lmx_fail(error, "%s is missing", what);
    return lmx_parse_number(word, least, most, number) ||
           lmx_fail(error, "%s must be a whole number from %lld to %lld, not \"%.64s\"", what,
                    (long long)least, (long long)most, word);
}

bool words_int(word_reader *reader, const char *what, int least, int most, int *number,
               lmx_error *error)
{
    int64_t wide;
    if (!words_number(reader, what, least, most, &wide, error))
        return false;
    *number = (int)wide;
    return true;
}

bool words_end(word_reader *reader, lmx_error *error)
{
    const char *word = words_next(reader);
    return !word || lmx_fail(error, "unexpected \"%.64s\" at the end of the line", word);
}
