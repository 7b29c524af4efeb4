#include "launch/preload.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* It is beside lmx in a build, and in ../lib in an installation. */
static bool find_library(const char *name, lmx_text *path, lmx_error *error)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return lmx_fail(error, "this needs Linux");
    *strrchr(own, '/') = '\0';
    for (int installed = 0; installed <= 1; installed++) {
        lmx_text_clear(path);
        lmx_text_printf(path, "%s%s/%s", own, installed ? "/../lib" : "", name);
        if (access(path->at, R_OK) == 0)
            return true;
    }
    return lmx_fail(error, "%s is neither in %.400s nor in ../lib; run make, or install again",
                    name, own);
}

static bool is_program(const char *path)
{
    struct stat facts;
    return access(path, X_OK) == 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool program_find(const char *name, lmx_text *path, lmx_error *error)
{
    for (const char *at = strchr(name, '/') ? NULL : getenv("PATH"); at && *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        lmx_text_clear(path);
        lmx_text_printf(path, "%.*s/%s", length, at, name);
        if (is_program(path->at))
            return true;
        at += length;
    }
    lmx_text_clear(path);
    lmx_text_printf(path, "%s%s", strchr(name, '/') ? "" : "./", name);
    return is_program(path->at) ||
           lmx_fail(error, "cannot run %.400s: %s", name,
                    access(path->at, F_OK)
                        ? strerror(errno)
                        : "it is no program; for a script, name its interpreter first");
}

bool preload_is_possible(const char *library, const char *program, lmx_error *error)
{
    lmx_text path = {0};
    bool possible = find_library(library, &path, error) && program_find(program, &path, error);
    lmx_text_free(&path);
    return possible;
}

static void put_first(const char *name, const char *value)
{
    lmx_text list = {0};
    const char *rest = getenv(name);
    lmx_text_printf(&list, "%s%s%s", value, rest && *rest ? ":" : "", rest ? rest : "");
    setenv(name, list.at, 1);
    lmx_text_free(&list);
}

static void set_number(const char *name, bool wanted, long long number)
{
    char text[32];
    snprintf(text, sizeof text, "%lld", number);
    setenv(name, wanted ? text : "", 1);
}

void preload_tell_recorder(const recorder_settings *settings)
{
    char here[PATH_MAX];
    lmx_text folder = {0};
    if (settings->folder[0] != '/' && getcwd(here, sizeof here)) /* the program may move */
        lmx_text_printf(&folder, "%s/", here);
    lmx_text_add(&folder, settings->folder);
    setenv("LMX_RECORD", folder.at, 1);
    setenv("LMX_RECORD_OPTIONS", settings->stored, 1);
    set_number("LMX_RECORD_SEED", settings->seed >= 0, settings->seed);
    set_number("LMX_RECORD_TIME", settings->seconds > 0, (long long)(settings->seconds * 1000));
    lmx_text_free(&folder);
}

void preload_run(const char *library, const char *const *words, lmx_error *error)
{
    lmx_text recorder = {0}, program = {0};
    if (find_library(library, &recorder, error) && program_find(words[0], &program, error)) {
        /* LD_PRELOAD takes a space to end a path. */
        bool by_name = strchr(recorder.at, ' ');
        put_first("LD_PRELOAD", by_name ? library : recorder.at);
        *strrchr(recorder.at, '/') = '\0';
        if (by_name)
            put_first("LD_LIBRARY_PATH", recorder.at);
        put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
        setenv("PYTHONUNBUFFERED", "1", 1);
        execvp(program.at, (char *const *)words);
        lmx_error_set(error, "cannot run %.400s: %s", words[0], strerror(errno));
    }
    lmx_text_free(&recorder);
    lmx_text_free(&program);
}
