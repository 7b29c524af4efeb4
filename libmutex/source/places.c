#include "source/places.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

bool lmx_run_addr2line(const char *path, FILE *in, FILE *out)
{
    const char *words[] = {"addr2line", "-afiC", "-e", path, NULL};
    posix_spawn_file_actions_t files;
    pid_t process;
    int status = 1;
    rewind(in);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fileno(in), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&process, words[0], &files, NULL, (char **)words, environ) == 0)
        waitpid(process, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    rewind(out);
    return status == 0;
}

/* For each address it prints that, and then a function and a "file:line" for each place. */
bool lmx_next_answer(lmx_answers *a)
{
    while (getline(&a->function, &a->function_room, a->from) > 0) {
        a->path = NULL;
        if (strncmp(a->function, "0x", 2) == 0)
            return true;
        char *colon =
            getline(&a->place, &a->place_room, a->from) > 0 ? strrchr(a->place, ':') : NULL;
        if (colon) {
            *colon = a->function[strcspn(a->function, "\n")] = '\0';
            a->path = a->place;
            a->line = strtol(colon + 1, NULL, 10);
            return true;
        }
    }
    return false;
}

void lmx_answers_free(lmx_answers *a)
{
    free(a->function);
    free(a->place);
}

/* For C++, as in "int lmx::detail::call<...>(...)". The file does not tell: some versions of
 * addr2line give a header's lines to the file that includes it. */
static bool is_in_a_library(const char *function)
{
    const char *name = function;
    int depth = 0;
    for (const char *at = function; *at && (depth || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        name = !depth && *at == ' ' ? at + 1 : name;
    }
    return strncmp(name, "lmx::", strlen("lmx::")) == 0 ||
           strncmp(name, "std::", strlen("std::")) == 0;
}

bool lmx_name_place(lmx_text *name, const char *path, long line, const char *function)
{
    static const char *const not_the_programs[] = {"/usr/include/",          "/include/c++/",
                                                   "libmutex/mpi/",          "include/libmutex",
                                                   "generated/libmutex.f90", NULL};
    for (const char *const *part = not_the_programs; *part; part++)
        if (strstr(path, *part))
            return false;
    if (is_in_a_library(function) ||
        (line <= 0 && (strchr("?_", *function) || strstr(function, "std::") ||
                       strncmp(function, "lmx_", 4) == 0)))
        return false;
    lmx_text_add_printable(name, line <= 0            ? function
                                 : strrchr(path, '/') ? strrchr(path, '/') + 1
                                                      : path);
    if (line <= 0) {
        name->count = strcspn(name->at, "(.");
        lmx_text_add(name, "()");
    }
    return name->count;
}

bool lmx_find_place(lmx_text *name, const char *path, uint64_t offset)
{
    FILE *in = tmpfile(), *out = in ? tmpfile() : NULL;
    lmx_answers read = {out};
    bool is_found = false;
    if (out && fprintf(in, "0x%llx\n", (unsigned long long)offset) > 0 &&
        lmx_run_addr2line(path, in, out))
        while (!is_found && lmx_next_answer(&read))
            is_found = read.path && lmx_name_place(name, read.path, read.line, read.function);
    if (is_found && read.line > 0)
        lmx_text_printf(name, ":%ld", read.line);
    lmx_answers_free(&read);
    if (in)
        fclose(in);
    if (out)
        fclose(out);
    return is_found;
}
