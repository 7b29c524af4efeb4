/* Records what the program prints, at the call that prints it and not when a buffer is flushed. The
 * pieces become lines when the file is read. */
#include "record/next.h"

#include "record/thread.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static int descriptor_of(FILE *stream)
{
    return stream == stdout ? STDOUT_FILENO : stream == stderr ? STDERR_FILENO : -1;
}

static bool is_shown(int descriptor)
{
    return recording && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

static void note(int descriptor, const void *text, size_t bytes)
{
    int saved = errno;
    if (is_shown(descriptor) && bytes && call_begin()) {
        call_record((calls_record){CALLS_TEXT, .tag = descriptor}, text, bytes);
        call_end();
    }
    errno = saved;
}

static void note_formatted(int descriptor, const char *format, va_list arguments) LMX_PRINTF(2, 0);

static void note_formatted(int descriptor, const char *format, va_list arguments)
{
    if (!is_shown(descriptor))
        return;
    char *text;
    va_list copy;
    va_copy(copy, arguments);
    int length = vasprintf(&text, format, copy);
    va_end(copy);
    if (length < 0)
        return;
    note(descriptor, text, (size_t)length);
    free(text);
}

/* ---- Formatted. With _FORTIFY_SOURCE, a program calls the _chk forms. ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
EXPORTED int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments)
    LMX_PRINTF(3, 0);
EXPORTED int __vprintf_chk(int flag, const char *format, va_list arguments) LMX_PRINTF(2, 0);
EXPORTED int __fprintf_chk(FILE *stream, int flag, const char *format, ...) LMX_PRINTF(3, 4);
EXPORTED int __printf_chk(int flag, const char *format, ...) LMX_PRINTF(2, 3);

#define VARIADIC(name, parameters, call)                                                           \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        int result = call;                                                                         \
        va_end(arguments);                                                                         \
        return result;                                                                             \
    }

EXPORTED int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    note_formatted(descriptor_of(stream), format, arguments);
    return NEXT(vfprintf)(stream, format, arguments);
}

EXPORTED int vprintf(const char *format, va_list arguments)
{
    return vfprintf(stdout, format, arguments);
}

EXPORTED int vdprintf(int descriptor, const char *format, va_list arguments)
{
    note_formatted(descriptor, format, arguments);
    return NEXT(vdprintf)(descriptor, format, arguments);
}

int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments)
{
    note_formatted(descriptor_of(stream), format, arguments);
    return NEXT(__vfprintf_chk)(stream, flag, format, arguments);
}

int __vprintf_chk(int flag, const char *format, va_list arguments)
{
    return __vfprintf_chk(stdout, flag, format, arguments);
}

/* clang-format off */
VARIADIC(printf, (const char *format, ...), vfprintf(stdout, format, arguments))
VARIADIC(fprintf, (FILE *stream, const char *format, ...), vfprintf(stream, format, arguments))
VARIADIC(dprintf, (int descriptor, const char *format, ...), vdprintf(descriptor, format, arguments))
VARIADIC(__printf_chk, (int flag, const char *format, ...), __vfprintf_chk(stdout, flag, format, arguments))
VARIADIC(__fprintf_chk, (FILE *stream, int flag, const char *format, ...), __vfprintf_chk(stream, flag, format, arguments))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* ---- Plain. C++ streams come through fwrite and putc, and Python through write. ---- */

EXPORTED int puts(const char *text)
{
    note(STDOUT_FILENO, text, strlen(text));
    note(STDOUT_FILENO, "\n", 1);
    return NEXT(puts)(text);
}

EXPORTED int fputs(const char *text, FILE *stream)
{
    note(descriptor_of(stream), text, strlen(text));
    return NEXT(fputs)(text, stream);
}

EXPORTED int fputc(int character, FILE *stream)
{
    note(descriptor_of(stream), &(char){(char)character}, 1);
    return NEXT(fputc)(character, stream);
}

EXPORTED int putc(int character, FILE *stream)
{
    return fputc(character, stream);
}

EXPORTED int putchar(int character)
{
    return fputc(character, stdout);
}

EXPORTED size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    note(descriptor_of(stream), items, size * count);
    return NEXT(fwrite)(items, size, count, stream);
}

EXPORTED ssize_t write(int descriptor, const void *bytes, size_t count)
{
    note(descriptor, bytes, count);
    return NEXT(write)(descriptor, bytes, count);
}

EXPORTED ssize_t writev(int descriptor, const struct iovec *pieces, int count)
{
    for (int i = 0; i < count; i++)
        note(descriptor, pieces[i].iov_base, pieces[i].iov_len);
    return NEXT(writev)(descriptor, pieces, count);
}

/* std::ios::sync_with_stdio(false) would let cout keep lines back in a buffer of its own. */
EXPORTED bool sync_with_stdio(bool wanted) __asm__("_ZNSt8ios_base15sync_with_stdioEb");

bool sync_with_stdio(bool wanted)
{
    return true;
}
