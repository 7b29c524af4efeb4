#include "output.h"

#include "launcher.h"
#include "lmx.h"
#include "plugin.h"
#include "trace/geometry.h"

#include <errno.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_WIDTH = 100, NARROWEST = 40, WIDEST = 1000, WIDEST_BY_ITSELF = 160 };

static const struct {
    const char *name, *ending;
    bool (*render)(const rendering *r, lmx_error *error);
} formats[] = {
    {"text", ".txt", render_text},        {"jsonl", ".jsonl", render_jsonl},
    {"html", ".html", render_html},       {"svg", ".svg", render_svg},
    {"shiviz", ".shiviz", render_shiviz}, {"perfetto", ".json", render_perfetto},
    {"mermaid", ".mmd", render_mermaid},
};

static bool choose_format(output *o, const options *given, lmx_error *error)
{
    const char *names[LMX_LENGTH(formats) + 1] = {0};
    const char *ending = o->path ? strrchr(o->path, '.') : NULL;
    for (int i = 0; i < LMX_LENGTH(formats); i++) {
        names[i] = formats[i].name;
        if (ending && strcasecmp(ending, formats[i].ending) == 0)
            o->format = i;
    }
    return option_choice(given, OPTION_FORMAT, names, &o->format, error);
}

static bool choose_hidden(output *o, const char *list, lmx_error *error)
{
    static const char *const parts[] = {"clocks", "reasons", "state", "summary", NULL};
    while (list && *(list += strspn(list, ", "))) {
        char word[64];
        size_t length = strcspn(list, ", ");
        snprintf(word, sizeof word, "%.*s", (int)length, list);
        int part = lmx_choose("part", word, parts, error);
        if (part < 0) {
            lmx_error_prepend(error, "--hide has ");
            return false;
        }
        o->hidden |= 1U << part;
        list += length;
    }
    return true;
}

static bool choose_look(output *o, const options *given, lmx_error *error)
{
    enum { AUTO, ALWAYS };
    static const char *const whens[] = {"auto", "always", "never", NULL};
    /* A launcher gives its ranks a terminal of its own, wherever the output really goes. */
    bool on_terminal = !o->path && isatty(fileno(results())) && !launcher_present();
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct winsize window;
    int64_t width = USUAL_WIDTH;
    int when = AUTO;
    if (on_terminal && ioctl(fileno(results()), TIOCGWINSZ, &window) == 0 &&
        window.ws_col >= NARROWEST)
        width = window.ws_col < WIDEST_BY_ITSELF ? window.ws_col : WIDEST_BY_ITSELF;
    if (!option_choice(given, OPTION_COLOR, whens, &when, error) ||
        !option_number(given, OPTION_WIDTH, NARROWEST, WIDEST, &width, error))
        return false;
    o->width = (int)width;
    o->coloured = when == ALWAYS || (when == AUTO && on_terminal && !(no_colour && *no_colour) &&
                                     !(terminal && strcmp(terminal, "dumb") == 0));
    return true;
}

bool output_choose(output *o, const options *given, lmx_error *error)
{
    const char *path = given->values[OPTION_OUTPUT];
    *o = (output){.path = path && strcmp(path, "-") != 0 ? path : NULL,
                  .by_rank = given->values[OPTION_BY_RANK],
                  .vector_clocks = given->values[OPTION_VECTOR_CLOCKS]};
    struct stat input, target;
    if (o->path && given->operands[0] && stat(given->operands[0], &input) == 0 &&
        stat(o->path, &target) == 0 && input.st_ino == target.st_ino &&
        input.st_dev == target.st_dev && S_ISREG(input.st_mode))
        return lmx_fail(error, "lmx: -o %s would overwrite the input; choose another name",
                        o->path);
    int64_t first = RUN_MOST_EVENTS;
    bool valid = choose_format(o, given, error) &&
                 choose_hidden(o, given->values[OPTION_HIDE], error) &&
                 choose_look(o, given, error) &&
                 option_number(given, OPTION_FIRST, 1, RUN_MOST_EVENTS, &first, error);
    o->most_events = (size_t)first;
    if (valid)
        return true;
    lmx_error_prepend(error, "lmx: ");
    return false;
}

bool output_file_open(output_file *file, const char *path, lmx_error *error)
{
    *file = (output_file){.stream = results(), .path = path};
    struct stat status;
    if (!path)
        return true;
    /* A device, pipe or link must be written to, not replaced. */
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        lmx_text_printf(&file->draft, "%s.%ld.part", path, (long)getpid());
    file->stream = fopen(file->draft.count ? file->draft.at : path, "w");
    if (file->stream)
        return true;
    lmx_error_set(error, "lmx: cannot write %s: %s", path, strerror(errno));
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
    lmx_text_free(&file->draft);
    return keep && written;
}

bool output_fits(const rendering *r, size_t most_events, lmx_error *error)
{
    return r->run->log.events.count <= most_events ||
           lmx_fail(error,
                    "lmx: this run has %zu events, and %s takes at most %zu; select a part with "
                    "--first N",
                    r->run->log.events.count, formats[r->how->format].name, most_events);
}

int output_present(const output *o, lmx_run *run, run_verdict *verdict)
{
    output_file file;
    lmx_error error;
    if (run->log.events.count > o->most_events)
        run->log.events.count = lmx_log_step_end(&run->log, o->most_events - 1);
    hide_answers(run, o->hidden);
    bool written =
        (!o->vector_clocks || run_add_vectors(run, &error)) &&
        output_file_open(&file, o->path, &error) &&
        output_file_close(
            &file, formats[o->format].render(&(rendering){file.stream, o, run, verdict}, &error),
            &error);
    bool success = verdict_is_success(verdict);
    verdict_free(verdict);
    if (written && !success && (o->path || o->hidden & HIDE_SUMMARY))
        fputs("lmx: a property or an expectation failed; the timeline's summary says which\n",
              stderr);
    return !written ? refuse(&error) : success ? EXIT_HELD : EXIT_VIOLATED;
}
