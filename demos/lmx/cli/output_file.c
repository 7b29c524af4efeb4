#include "cli/output_file.h"

#include "cli/options.h"
#include "cli/status.h"
#include "trace/folder.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *true_output;
static const char *volatile open_draft;

FILE *results(void)
{
    return true_output ? true_output : stdout;
}

void results_keep_apart(void)
{
    true_output = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

int results_finish(int status)
{
    if ((fflush(results()) == 0 && !ferror(results())) || status == EXIT_BAD_INPUT)
        return status;
    fprintf(stderr, "lmx: cannot write the output: %s\n", strerror(errno));
    return EXIT_BAD_INPUT;
}

/* ---- What must not be written over ---- */

static LMX_ARRAY(struct stat) inputs;

void output_file_protect(const char *input)
{
    struct stat facts;
    if ((strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &facts) : stat(input, &facts)) == 0 &&
        (S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)))
        LMX_PUSH(inputs, facts);
}

static bool is_input(const char *path)
{
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    for (size_t i = 0; exists && i < inputs.count; i++)
        if (inputs.at[i].st_dev == facts.st_dev && inputs.at[i].st_ino == facts.st_ino)
            return true;
    return false;
}

/* By its first bytes, since some file systems mark every file as executable. */
static bool is_program(const char *path)
{
    static const char *const starts[] = {"\177ELF", "#!", "!<arch>",
                                         "\xcf\xfa\xed\xfe" /* Mach-O */};
    char start[8] = {0};
    struct stat facts;
    FILE *in = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
    if (!in)
        return false;
    bool found = false;
    size_t count = fread(start, 1, sizeof start, in);
    for (int i = 0; count && i < LMX_LENGTH(starts); i++)
        found |= memcmp(start, starts[i], strlen(starts[i])) == 0;
    fclose(in);
    return found;
}

static bool is_own_ending(const char *ending)
{
    static const char *const endings[] = {".c",   ".h",  ".cc",  ".cpp", ".cxx",
                                          ".c++", ".hh", ".hpp", ".py",  ".f90",
                                          ".f",   ".o",  ".a",   ".so",  ".calls"};
    for (int i = 0; i < LMX_LENGTH(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

bool output_file_may_write(const char *path, lmx_error *error)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *ending = strrchr(name, '.');
    lmx_text folder = {0};
    lmx_text_printf(&folder, "%.*s.", (int)(name - path), path);
    bool spoils_input = is_input(path) || (lmx_is_trace_name(name) && is_input(folder.at));
    lmx_text_free(&folder);
    if (spoils_input)
        return lmx_fail(error, "writing %s would overwrite the input; choose another name", path);
    if (is_program(path))
        return lmx_fail(error, "writing %s would overwrite a program; choose another name", path);
    return !ending || !is_own_ending(ending) ||
           lmx_fail(error, "lmx writes no %s file, so %s may be your own; choose another name",
                    ending, path);
}

/* ---- Whole, or not at all ---- */

static void remove_draft(void)
{
    if (open_draft)
        unlink(open_draft);
}

static void on_signal(int number)
{
    remove_draft();
    raise(number);
}

static void remove_at_any_end(const char *draft)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    open_draft = draft;
    atexit(remove_draft);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
    for (int i = 0; i < LMX_LENGTH(endings); i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
}

bool output_file_open(output_file *file, const char *path, lmx_error *error)
{
    if (!path || output_file_may_write(path, error))
        return output_file_create(file, path, error);
    lmx_error_prepend(error, "lmx: ");
    return false;
}

bool output_file_create(output_file *file, const char *path, lmx_error *error)
{
    *file = (output_file){.stream = results(), .path = path};
    struct stat status;
    if (!path)
        return true;
    /* A device, pipe or link must be written to, not replaced. */
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        lmx_text_printf(&file->draft, "%s.%ld.part", path, (long)getpid());
    remove_at_any_end(file->draft.at);
    file->stream = fopen(file->draft.count ? file->draft.at : path, "w");
    if (file->stream)
        return true;
    lmx_error_set(error, "lmx: cannot write %s: %s", path, strerror(errno));
    open_draft = NULL;
    lmx_text_free(&file->draft);
    return false;
}

bool output_file_close(output_file *file, bool keep, lmx_error *error)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->path)
        written = fclose(file->stream) == 0 && written;
    if (keep && written && file->draft.count)
        written = rename(file->draft.at, file->path) == 0;
    if (keep && !written)
        lmx_error_set(error, "lmx: cannot write %s: %s", file->path ? file->path : "the output",
                      strerror(errno));
    if (file->draft.count && !(keep && written))
        unlink(file->draft.at);
    open_draft = NULL;
    lmx_text_free(&file->draft);
    return keep && written;
}

bool output_file_write(const char *path, const char *text, lmx_error *error)
{
    output_file file;
    if (!output_file_open(&file, path, error))
        return false;
    fputs(text, file.stream);
    return output_file_close(&file, true, error);
}

bool output_folder_make(const char *path, lmx_error *error)
{
    struct stat status;
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) || mkdir(path, 0777) == 0 ||
           lmx_fail(error, "lmx: cannot make the folder %s: %s", path, strerror(errno));
}
