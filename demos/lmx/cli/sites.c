#include "cli/sites.h"

#include "source/places.h"

#include <sys/stat.h>

enum { MOST_FRAMES = 20000, MOST_SOURCES = 32, LARGEST_SOURCE = 256 << 10 };

/* One line of a site. Inlining can make it several places. */
typedef struct {
    const char *line, *path;
    uint64_t stamp;
    bool is_resolved;
    const char *places[2];
} frame;

typedef struct {
    lmx_run *run;
    LMX_ARRAY(frame) frames;
    LMX_ARRAY(const char *) source_paths;
    lmx_arena memory;
} resolver;

static frame *frame_of(resolver *r, const char *line)
{
    for (size_t i = 0; i < r->frames.count; i++)
        if (strcmp(r->frames.at[i].line, line) == 0)
            return &r->frames.at[i];
    char *end, *stamp = strchr(line, ' ');
    if (!stamp || r->frames.count == MOST_FRAMES)
        return NULL;
    frame f = {lmx_arena_string(&r->memory, line), .stamp = strtoull(stamp, &end, 16)};
    f.path = f.line + (end - line) + (*end == ' ');
    LMX_PUSH(r->frames, f);
    return &r->frames.at[r->frames.count - 1];
}

static bool is_source(const char *path)
{
    static const char *const endings[] = {".c",   ".h",  ".cc", ".cpp", ".cxx",
                                          ".hpp", ".hh", ".py", NULL};
    return strrchr(path, '.') && lmx_choice_index(strrchr(path, '.'), endings) >= 0;
}

/* Adds the text of a source file. If two files have one name, neither is shown, since a site does
 * not say which it means. */
static void add_source(resolver *r, const char *path, const char *name, time_t built)
{
    struct stat facts;
    for (size_t i = 0; i < r->run->sources.count; i++) {
        if (strcmp(r->run->sources.at[i].name, name) == 0) {
            if (strcmp(r->source_paths.at[i], path) != 0)
                r->run->sources.at[i].text = NULL;
            return;
        }
    }
    if (r->run->sources.count == MOST_SOURCES)
        return;
    FILE *in = is_source(path) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                       facts.st_size <= LARGEST_SOURCE && facts.st_mtime <= built
                   ? fopen(path, "rb")
                   : NULL;
    char *text = in ? lmx_arena_allocate(&r->run->log.strings, (size_t)facts.st_size + 1, 1) : NULL;
    if (in) {
        text[fread(text, 1, (size_t)facts.st_size, in)] = '\0';
        fclose(in);
    }
    LMX_PUSH(r->run->sources, (run_source){lmx_arena_string(&r->run->log.strings, name), text});
    LMX_PUSH(r->source_paths, lmx_arena_string(&r->memory, path));
}

/* `function` is for a frame with no line. */
static void add_place(resolver *r, frame *f, const char *path, long line, const char *function,
                      time_t built)
{
    lmx_text name = {0};
    if (f->places[1] || !lmx_name_place(&name, path, line, function))
        return;
    if (line > 0) {
        add_source(r, path, name.at, built);
        lmx_text_printf(&name, ":%ld", line);
    }
    f->places[f->places[0] != NULL] = lmx_arena_string(&r->memory, name.at);
    lmx_text_free(&name);
}

static frame *next_in_file(resolver *r, frame *after, const frame *first)
{
    for (frame *f = after + 1; f < r->frames.at + r->frames.count; f++)
        if (f->stamp == first->stamp && strcmp(f->path, first->path) == 0)
            return f;
    return NULL;
}

static void read_answers(resolver *r, frame *first, FILE *answers, time_t built)
{
    lmx_answers read = {answers};
    for (frame *f = NULL; lmx_next_answer(&read);) {
        if (!read.path && !(f = f ? next_in_file(r, f, first) : first))
            break;
        if (read.path && f)
            add_place(r, f, read.path, read.line, read.function, built);
    }
    lmx_answers_free(&read);
}

static void resolve_file(resolver *r, frame *first)
{
    struct stat facts;
    bool is_same = stat(first->path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                   tape_stamp(facts.st_size, facts.st_mtime) == first->stamp,
         is_code = strncmp(first->line, "0x", 2) == 0;
    FILE *in = is_same && is_code ? tmpfile() : NULL, *out = in ? tmpfile() : NULL;
    for (frame *f = first; f; f = next_in_file(r, f, first)) {
        f->is_resolved = true;
        if (!is_code)
            add_place(r, f, f->path, strtol(f->line, NULL, 10), "?", is_same ? facts.st_mtime : 0);
        else if (in)
            fprintf(in, "0x%llx\n", strtoull(f->line, NULL, 16));
    }
    if (out && lmx_run_addr2line(first->path, in, out))
        read_answers(r, first, out, facts.st_mtime);
    if (in)
        fclose(in);
    if (out)
        fclose(out);
}

/* The first pass finds the frames, and the second takes their places. */
static void visit(resolver *r, rank_recording *own, const tape_row *row, bool is_resolved)
{
    char *lines = lmx_arena_copy(&r->memory, row_data(row), row->bytes), *rest;
    const char *places[2] = {0};
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const frame *f = frame_of(r, line);
        for (int i = 0; f && i < 2 && f->places[i] && !places[1]; i++)
            places[places[0] != NULL] = f->places[i];
    }
    while (is_resolved && places[0] && own->sites.count <= row->number)
        LMX_PUSH(own->sites, NULL);
    if (is_resolved && places[0])
        own->sites.at[row->number] = run_keep_site(r->run, (lmx_site){places[0], places[1]});
}

void sites_resolve(job_recording *job, lmx_run *run)
{
    resolver r = {run};
    for (int is_resolved = 0; is_resolved <= 1; is_resolved++) {
        for (int rank = 0; rank < job->size; rank++)
            EACH_ROW(row, &job->ranks[rank].file)
        if (row->kind == TAPE_SITE && row->number && row->number < TAPE_MOST_SITES)
            visit(&r, &job->ranks[rank], row, is_resolved);
        for (frame *f = r.frames.at; f < r.frames.at + r.frames.count; f++)
            if (!f->is_resolved)
                resolve_file(&r, f);
    }
    free(r.frames.at);
    free(r.source_paths.at);
    lmx_arena_free(&r.memory);
}
