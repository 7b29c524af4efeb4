#include "grading/submissions.h"

#include "cli/source.h"
#include "language/assignment.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SUBMISSIONS = 10000, DEEPEST_SOURCES = 3, MOST_FOLDERS = 1000 };

const char *word(lmx_arena *memory, const char *format, ...)
{
    lmx_text text = {0};
    va_list values;
    va_start(values, format);
    lmx_text_vprintf(&text, format, values);
    va_end(values);
    const char *kept = lmx_arena_copy(memory, lmx_text_string(&text), text.count);
    lmx_text_free(&text);
    return kept;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "__MACOSX") != 0;
}

static bool list_folder(lmx_arena *memory, const char *path, word_list *names)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        LMX_PUSH(*names, lmx_arena_string(memory, entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

static bool ends_in(const char *name, const char *ending)
{
    return strrchr(name, '.') && strcasecmp(strrchr(name, '.'), ending) == 0;
}

static bool is_source(const submissions *s, const char *name)
{
    return ends_in(name, ".c") || (s->is_plain && (ends_in(name, ".cpp") || ends_in(name, ".cc") ||
                                                   ends_in(name, ".cxx") || ends_in(name, ".py")));
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Adds the sources in the folder `part`, and in its "src". A file with the name of another is taken
 * for a copy. */
static bool add_sources(submissions *s, const char *part, int depth, submission *own)
{
    word_list inside = {0};
    bool is_folder = list_folder(&s->memory, word(&s->memory, "%s%s", own->path, part), &inside);
    for (size_t i = 0; !s->is_plain && i < inside.count && own->sources.count < MOST_FILES; i++) {
        bool is_new = is_source(s, inside.at[i]);
        for (size_t k = 0; is_new && k < own->sources.count; k++)
            is_new = strcmp(strrchr(own->sources.at[k], '/') + 1, inside.at[i]) != 0;
        if (is_new)
            LMX_PUSH(own->sources, word(&s->memory, "%s/%s", part, inside.at[i]));
    }
    for (size_t i = 0; !s->is_plain && i < inside.count && depth < DEEPEST_SOURCES; i++)
        if (depth || strcasecmp(inside.at[i], "src") == 0)
            add_sources(s, word(&s->memory, "%s/%s", part, inside.at[i]), depth + 1, own);
    free(inside.at);
    return is_folder;
}

/* Anything else is listed too, so that no student goes missing. Returns whether it may be code. */
static bool add_submission(submissions *s, const char *folder, const char *name)
{
    assert(name);
    submission own = {name, word(&s->memory, "%s/%s", folder, name)};
    if (is_same_file(own.path, s->grades) || is_same_file(own.path, s->assignment))
        return false;
    own.file = add_sources(s, "", 0, &own) ? NULL : name;
    if (own.file && is_source(s, name)) {
        int length = (int)(strrchr(name, '.') - name);
        if (access(word(&s->memory, "%s/%.*s", folder, length, name), F_OK) != 0)
            own.name = word(&s->memory, "%.*s", length, name);
        LMX_PUSH(own.sources, word(&s->memory, "/%s", name));
    }
    /* "ann.c" and "ann.py" must not share their feedback. */
    for (size_t i = 0; i < s->all.count; i++)
        own.name = strcmp(s->all.at[i].name, own.name) == 0 ? name : own.name;
    LMX_PUSH(s->all, own);
    return own.sources.count || (s->is_plain && !own.file);
}

bool submissions_find(submissions *s, const char *folder, lmx_error *error)
{
    word_list names = {0};
    bool has_code = false;
    if (!list_folder(&s->memory, folder, &names))
        return lmx_fail(error, "lmx: %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < names.count && s->all.count <= MOST_SUBMISSIONS; i++)
        has_code |= add_submission(s, folder, names.at[i]);
    free(names.at);
    if (s->all.count > MOST_SUBMISSIONS)
        return lmx_fail(error, "lmx: %s has more than %d submissions, which is the limit", folder,
                        MOST_SUBMISSIONS);
    if (is_same_file(folder, s->grades))
        return lmx_fail(error, "lmx: -o names the folder of the submissions; choose another");
    return has_code || lmx_fail(error, "lmx: %s has no %s file, and no folder with one", folder,
                                s->is_plain ? "source" : ".c");
}

void submissions_free(submissions *s)
{
    for (size_t i = 0; i < s->all.count; i++)
        free(s->all.at[i].sources.at);
    free(s->all.at);
    lmx_arena_free(&s->memory);
}

/* A file of that name may also be prose, such as the rules of the task. */
static bool gives_patterns(const char *path)
{
    lmx_text text = {0};
    bool gives = !source_read_file(path, NULL, &text, &(lmx_error){0}) ||
                 assignment_has_patterns(lmx_text_string(&text), text.count);
    lmx_text_free(&text);
    return gives;
}

/* Takes the rules file that is nearest the top. A link is not followed, since this runs with the
 * teacher's rights. */
const char *submission_rules(const submission *own, const word_list *skipped, lmx_arena *memory)
{
    word_list folders = {0}, names = {0};
    const char *found = NULL;
    LMX_PUSH(folders, own->path);
    for (size_t k = 0; !found && k < folders.count && k < MOST_FOLDERS; k++) {
        names.count = 0;
        list_folder(memory, folders.at[k], &names);
        for (size_t i = 0; !found && i < names.count; i++) {
            const char *path = word(memory, "%s/%s", folders.at[k], names.at[i]);
            struct stat facts = {0};
            lstat(path, &facts);
            bool is_searched = S_ISDIR(facts.st_mode);
            for (size_t s = 0; is_searched && s < skipped->count; s++)
                is_searched = strcmp(path, skipped->at[s]) != 0;
            if (is_searched)
                LMX_PUSH(folders, path);
            if (S_ISREG(facts.st_mode) &&
                (strcasecmp(names.at[i], "rules.txt") == 0 || ends_in(names.at[i], ".rules")) &&
                gives_patterns(path))
                found = path;
        }
    }
    free(folders.at);
    free(names.at);
    return found;
}
