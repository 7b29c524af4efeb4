#include "grading/walls.h"

#include "grading/submissions.h"
#include "launch/preload.h"

#include <limits.h>
#include <unistd.h>

#define INSIDE "/grading"

const char *path_of_program(const char *name, lmx_arena *memory)
{
    char here[PATH_MAX];
    lmx_text path = {0};
    const char *whole = !program_find(name, &path, &(lmx_error){0}) ? NULL
                        : path.at[0] == '/' || !getcwd(here, sizeof here)
                            ? word(memory, "%s", path.at)
                            : word(memory, "%s/%s", here, path.at);
    lmx_text_free(&path);
    return whole;
}

const char *path_resolved(const char *path, lmx_arena *memory)
{
    char whole[PATH_MAX];
    return lmx_arena_string(memory, path ? realpath(path, whole) : NULL);
}

/* Adds each word of `text`. */
static void add(word_list *walls, const char *text, lmx_arena *memory)
{
    for (size_t length; (length = strcspn(text, " ")); text += length + (text[length] == ' '))
        LMX_PUSH(*walls, lmx_arena_copy(memory, text, length));
}

static bool is_shown(const word_list *walls, const char *path)
{
    for (size_t i = 0; i + 1 < walls->count; i++) {
        const char *folder = walls->at[i + 1];
        size_t length = strlen(folder);
        if (strcmp(walls->at[i], "--ro-bind") == 0 && strncmp(path, folder, length) == 0 &&
            (!path[length] || path[length] == '/'))
            return true;
    }
    return false;
}

static void show(word_list *walls, const char *path)
{
    if (path && *path == '/' && access(path, F_OK) == 0 && !is_shown(walls, path)) {
        LMX_PUSH(*walls, "--ro-bind");
        LMX_PUSH(*walls, path);
        LMX_PUSH(*walls, path);
    }
}

static void show_each(word_list *walls, const char *folder, const char *names, lmx_arena *memory)
{
    word_list each = {0};
    add(&each, names, memory);
    for (size_t i = 0; i < each.count; i++)
        show(walls, word(memory, "%s/%s", folder, each.at[i]));
    free(each.at);
}

/* Shows the folders that a tool needs, but not its whole prefix, which may be the teacher's
 * home. */
static void show_installation(word_list *walls, const char *program, lmx_arena *memory)
{
    if (!program)
        return;
    int length = (int)(strrchr(program, '/') - program), bin = (int)strlen("/bin");
    if (length > bin && strncmp(program + length - bin, "/bin", (size_t)bin) == 0)
        show_each(walls, word(memory, "%.*s", length - bin, program),
                  "bin lib lib64 libexec include etc share/openmpi share/pmix share/prte "
                  "pyvenv.cfg x86_64-conda-linux-gnu aarch64-conda-linux-gnu",
                  memory);
    show(walls, program);
    show_each(walls, word(memory, "%.*s", length, program), PRELOAD_EXPLORER, memory);
}

void walls_begin(word_list *walls, const char *const *tools, const char *const *hidden,
                 lmx_arena *memory)
{
    add(walls,
        "bwrap --unshare-all --die-with-parent --new-session --cap-drop ALL --hostname localhost "
        "--proc /proc --remount-ro /proc --dev /dev --tmpfs /tmp --setenv TMPDIR /tmp "
        "--setenv HOME /tmp --chdir " INSIDE "/work",
        memory);
    show_each(walls, "", "usr bin sbin lib lib32 lib64 opt nix/store", memory);
    show_each(walls, "/etc", "alternatives ld.so.cache openmpi passwd group", memory);
    for (const char *at = getenv("LD_LIBRARY_PATH"); at && *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        show(walls, lmx_arena_copy(memory, at, length));
        at += length;
    }
    for (; *tools; tools++) {
        const char *program = path_of_program(*tools, memory);
        show_installation(walls, program, memory);
        show_installation(walls, path_resolved(program, memory), memory);
    }
    for (; *hidden; hidden++) {
        const char *folder = path_resolved(*hidden, memory);
        if (folder && is_shown(walls, folder)) {
            LMX_PUSH(*walls, "--tmpfs");
            LMX_PUSH(*walls, folder);
        }
    }
}

void walls_show(word_list *walls, const char *path, const char *name, lmx_arena *memory)
{
    LMX_PUSH(*walls, strcmp(name, "work") == 0 ? "--bind" : "--ro-bind");
    LMX_PUSH(*walls, path);
    LMX_PUSH(*walls, word(memory, INSIDE "/%s", name));
}
