/* Linked into sanitized programs, so that MPI's leaks are known without reading any symbols. That
 * would take several times as long as most tests do. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __lsan_ignore_object(const void *object) __attribute__((weak));
int __vasprintf_chk(char **text, int flag, const char *format, va_list arguments);
int __asprintf_chk(char **text, int flag, const char *format, ...);

/* MPI's modules stay loaded, so that leaks.supp can name them. */
int dlclose(void *handle)
{
    (void)handle;
    return 0;
}

/* MPI's asprintf, whose memory would seem to be the C library's. */
int __vasprintf_chk(char **text, int flag, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0 || !(*text = malloc((size_t)length + 1)))
        return -1;
    if (__lsan_ignore_object)
        __lsan_ignore_object(*text);
    return vsnprintf(*text, (size_t)length + 1, format, arguments);
}

int __asprintf_chk(char **text, int flag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vasprintf_chk(text, flag, format, arguments);
    va_end(arguments);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier) */
