/* Records what the program prints, at the call that prints it and not when a buffer is flushed. The
 * pieces become lines when the file is read. */
#include "recorder/process/next.h"

#include "recorder/process/linkage.h"
#include "recorder/process/pauses.h"
#include "recorder/process/sites.h"
#include "recorder/process/thread.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static int descriptor_of(FILE *stream)
{
    int saved = errno, descriptor = stream == stdout   ? STDOUT_FILENO
                                    : stream == stderr ? STDERR_FILENO
                                                       : fileno(stream);
    errno = saved;
    return descriptor;
}

static bool is_shown(int descriptor)
{
    return recording && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

/* Each of these returns whether it has recorded the text. */
static bool note_from(int descriptor, const void *text, size_t bytes, bool may_be_buffer)
{
    int saved = errno;
    if (!is_shown(descriptor) || !bytes || !call_begin())
        return false;
    if (may_be_buffer)
        linkage_check_write(text, bytes);
    call_record((tape_row){TAPE_TEXT, .tag = descriptor}, text, bytes);
    call_end();
    errno = saved;
    return true;
}

static bool note(FILE *stream, const void *text, size_t bytes)
{
    return note_from(descriptor_of(stream), text, bytes, false);
}

static bool note_character(FILE *stream, int character)
{
    return note(stream, &(char){(char)character}, 1);
}

static bool note_formatted(int descriptor, const char *format, va_list arguments) LMX_PRINTF(2, 0);

static bool note_formatted(int descriptor, const char *format, va_list arguments)
{
    if (!is_shown(descriptor))
        return false;
    char *text;
    va_list copy;
    va_copy(copy, arguments);
    int length = vasprintf(&text, format, copy);
    va_end(copy);
    if (length < 0)
        return false;
    bool noted = note_from(descriptor, text, (size_t)length, false);
    free(text);
    return noted;
}

static bool note_wide(FILE *stream, const wchar_t *text)
{
    bool noted = false;
    char bytes[MB_LEN_MAX];
    for (; *text; text++) {
        size_t length = wcrtomb(bytes, *text, &(mbstate_t){0});
        noted = length == (size_t)-1 ? note_character(stream, '?') : note(stream, bytes, length);
    }
    return noted;
}

static bool note_wide_formatted(FILE *stream, const wchar_t *format, va_list arguments)
{
    wchar_t *text;
    size_t length;
    FILE *memory = is_shown(descriptor_of(stream)) ? open_wmemstream(&text, &length) : NULL;
    if (!memory)
        return false;
    va_list copy;
    va_copy(copy, arguments);
    NEXT(vfwprintf)(memory, format, copy);
    va_end(copy);
    fclose(memory);
    bool noted = note_wide(stream, text);
    free(text);
    return noted;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* The real call may wait for the terminal, and that is no pause of the program's. */
#define PRINTS(type, name, parameters, arguments, noting)                                          \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        bool noted = noting;                                                                       \
        type result = NEXT(name) arguments;                                                        \
        if (noted)                                                                                 \
            pause_may_begin();                                                                     \
        return result;                                                                             \
    }

#define VARIADIC(name, parameters, call)                                                           \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        int result = call;                                                                         \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

/* ---- Formatted. With _FORTIFY_SOURCE, a program calls the _chk forms. ---- */

/* clang-format off */
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list list) LMX_PRINTF(3, 0);
int __vprintf_chk(int flag, const char *format, va_list list) LMX_PRINTF(2, 0);
int __vdprintf_chk(int to, int flag, const char *format, va_list list) LMX_PRINTF(3, 0);
int __fprintf_chk(FILE *stream, int flag, const char *format, ...) LMX_PRINTF(3, 4);
int __printf_chk(int flag, const char *format, ...) LMX_PRINTF(2, 3);
int __dprintf_chk(int to, int flag, const char *format, ...) LMX_PRINTF(3, 4);
int __vfwprintf_chk(FILE *stream, int flag, const wchar_t *format, va_list list);
int __vwprintf_chk(int flag, const wchar_t *format, va_list list);
int __fwprintf_chk(FILE *stream, int flag, const wchar_t *format, ...);
int __wprintf_chk(int flag, const wchar_t *format, ...);
int _IO_putc(int c, FILE *stream);

PRINTS(int, vfprintf, (FILE *stream, const char *format, va_list list), (stream, format, list), note_formatted(descriptor_of(stream), format, list))
PRINTS(int, vprintf, (const char *format, va_list list), (format, list), note_formatted(STDOUT_FILENO, format, list))
PRINTS(int, vdprintf, (int to, const char *format, va_list list), (to, format, list), note_formatted(to, format, list))
PRINTS(int, vfwprintf, (FILE *stream, const wchar_t *format, va_list list), (stream, format, list), note_wide_formatted(stream, format, list))
PRINTS(int, vwprintf, (const wchar_t *format, va_list list), (format, list), note_wide_formatted(stdout, format, list))
PRINTS(int, __vfprintf_chk, (FILE *stream, int flag, const char *format, va_list list), (stream, flag, format, list), note_formatted(descriptor_of(stream), format, list))
PRINTS(int, __vprintf_chk, (int flag, const char *format, va_list list), (flag, format, list), note_formatted(STDOUT_FILENO, format, list))
PRINTS(int, __vdprintf_chk, (int to, int flag, const char *format, va_list list), (to, flag, format, list), note_formatted(to, format, list))
PRINTS(int, __vfwprintf_chk, (FILE *stream, int flag, const wchar_t *format, va_list list), (stream, flag, format, list), note_wide_formatted(stream, format, list))
PRINTS(int, __vwprintf_chk, (int flag, const wchar_t *format, va_list list), (flag, format, list), note_wide_formatted(stdout, format, list))

VARIADIC(printf, (const char *format, ...), vfprintf(stdout, format, list))
VARIADIC(fprintf, (FILE *stream, const char *format, ...), vfprintf(stream, format, list))
VARIADIC(dprintf, (int to, const char *format, ...), vdprintf(to, format, list))
VARIADIC(wprintf, (const wchar_t *format, ...), vfwprintf(stdout, format, list))
VARIADIC(fwprintf, (FILE *stream, const wchar_t *format, ...), vfwprintf(stream, format, list))
VARIADIC(__printf_chk, (int flag, const char *format, ...), __vfprintf_chk(stdout, flag, format, list))
VARIADIC(__fprintf_chk, (FILE *stream, int flag, const char *format, ...), __vfprintf_chk(stream, flag, format, list))
VARIADIC(__dprintf_chk, (int to, int flag, const char *format, ...), __vdprintf_chk(to, flag, format, list))
VARIADIC(__wprintf_chk, (int flag, const wchar_t *format, ...), __vfwprintf_chk(stdout, flag, format, list))
VARIADIC(__fwprintf_chk, (FILE *stream, int flag, const wchar_t *format, ...), __vfwprintf_chk(stream, flag, format, list))

/* ---- Plain. C++ streams come through fwrite and putc, and Python through write. ---- */

#undef fwrite_unlocked
#define BOTH_PRINT(type, name, parameters, arguments, noting) \
    PRINTS(type, name, parameters, arguments, noting)         \
    PRINTS(type, name##_unlocked, parameters, arguments, noting)

BOTH_PRINT(int, fputs, (const char *text, FILE *stream), (text, stream), note(stream, text, strlen(text)))
BOTH_PRINT(size_t, fwrite, (const void *items, size_t size, size_t count, FILE *stream), (items, size, count, stream), note(stream, items, size * count))
BOTH_PRINT(int, fputc, (int c, FILE *stream), (c, stream), note_character(stream, c))
BOTH_PRINT(int, putc, (int c, FILE *stream), (c, stream), note_character(stream, c))
BOTH_PRINT(int, putchar, (int c), (c), note_character(stdout, c))
BOTH_PRINT(int, fputws, (const wchar_t *text, FILE *stream), (text, stream), note_wide(stream, text))
BOTH_PRINT(wint_t, fputwc, (wchar_t c, FILE *stream), (c, stream), note_wide(stream, (wchar_t[]){c, 0}))
BOTH_PRINT(wint_t, putwc, (wchar_t c, FILE *stream), (c, stream), note_wide(stream, (wchar_t[]){c, 0}))
BOTH_PRINT(wint_t, putwchar, (wchar_t c), (c), note_wide(stdout, (wchar_t[]){c, 0}))
PRINTS(int, _IO_putc, (int c, FILE *stream), (c, stream), note_character(stream, c))
PRINTS(int, puts, (const char *text), (text), (note(stdout, text, strlen(text)), note_character(stdout, '\n')))

/* An inline putc_unlocked calls this for each character, unless the stream is fully buffered. */
PRINTS(int, __overflow, (FILE *stream, int c), (stream, c), c != EOF && note_character(stream, c))
/* clang-format on */

EXPORTED ssize_t write(int to, const void *bytes, size_t count)
{
    if (sites_take_write(to, bytes, count))
        return (ssize_t)count;
    bool noted = note_from(to, bytes, count, true);
    ssize_t result = NEXT(write)(to, bytes, count);
    if (noted)
        pause_may_begin();
    return result;
}

static bool note_pieces(int to, const struct iovec *pieces, int count)
{
    bool noted = false;
    for (int i = 0; i < count; i++)
        noted |= note_from(to, pieces[i].iov_base, pieces[i].iov_len, true);
    return noted;
}

PRINTS(ssize_t, writev, (int to, const struct iovec *pieces, int count), (to, pieces, count),
       note_pieces(to, pieces, count))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* ---- Buffers, which would hide lines, or lose them at a stop ---- */

EXPORTED int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    bool by_lines = mode == _IOFBF && is_shown(descriptor_of(stream));
    return NEXT(setvbuf)(stream, buffer, by_lines ? _IOLBF : mode, size);
}

EXPORTED void setbuf(FILE *stream, char *buffer)
{
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

/* std::ios::sync_with_stdio(false) would let cout keep lines back in a buffer of its own. */
EXPORTED bool sync_with_stdio(bool wanted) __asm__("_ZNSt8ios_base15sync_with_stdioEb");

bool sync_with_stdio(bool wanted)
{
    return true;
}
