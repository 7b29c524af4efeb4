/* Splits scenario text into lines and words, however it was typed or saved. */
#ifndef LMX_WORDS_H
#define LMX_WORDS_H

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *text; /* what is left */
    size_t bytes;
    int number; /* of the current line */
    lmx_text line, word;
    const char *at; /* in `line` */
} word_reader;

/* Fails, with *line set, unless this is UTF-8 text. */
bool words_check_encoding(const char *text, size_t bytes, int *line, lmx_error *error);

word_reader words_open(const char *text, size_t bytes);
bool words_next_line(word_reader *reader);
void words_close(word_reader *reader);

/* The next word, valid until the one after; NULL at the end of the line or at a comment. */
const char *words_next(word_reader *reader);
bool words_remain(word_reader *reader);
/* Takes the next word only if it is `keyword`, in any case. */
bool words_accept(word_reader *reader, const char *keyword);
/* Treats each of `marks` as a space on the rest of the line. */
void words_ignore(word_reader *reader, const char *marks);
/* Makes each of `marks` a word of its own on the rest of the line. */
void words_isolate(word_reader *reader, const char *marks);
/* The rest of the line, trimmed, with or without a comment that ends it. */
const char *words_rest(word_reader *reader, bool with_comment);

/* Text in double or single quotes, straight or curly. A backslash before its own quote is taken
 * out. */
const char *words_quoted(word_reader *reader, const char *what, lmx_error *error);

/* These fail with a message that says what was wanted. */
bool words_number(word_reader *reader, const char *what, int64_t least, int64_t most,
                  int64_t *number, lmx_error *error);
bool words_int(word_reader *reader, const char *what, int least, int most, int *number,
               lmx_error *error);
bool words_end(word_reader *reader, lmx_error *error);

#endif
