#include "formats/output.h"

#include "cli/output_file.h"
#include "cli/status.h"
#include "formats/hide.h"
#include "launch/launcher.h"
#include "render/geometry.h"

#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 100, NARROWEST = 40, WIDEST = 1000, WIDEST_BY_ITSELF = 160 };

/* One line for each format's file. The first is the default. */
#define FORMATS(X)                                                                                 \
    X(text)                                                                                        \
    X(jsonl)                                                                                       \
    X(html)                                                                                        \
    X(svg)                                                                                         \
    X(tex)                                                                                         \
    X(tikz)                                                                                        \
    X(shiviz)                                                                                      \
    X(perfetto)                                                                                    \
    X(mermaid)

#define DECLARE(name) extern const output_format name##_format;
#define ADDRESS(name) &name##_format,
#define LISTED(name) " " #name

FORMATS(DECLARE)

static const output_format *const formats[] = {FORMATS(ADDRESS)};

/* Endings of files that are not text. A user who names one would not want a timeline in it. */
static const char *const other_endings[] = {
    ".scn",  ".pdf",  ".ps",   ".eps",  ".png", ".jpg", ".jpeg",  ".gif",  ".webp", ".bmp",
    ".tif",  ".tiff", ".svgz", ".csv",  ".tsv", ".xml", ".xhtml", ".yaml", ".yml",  ".dot",
    ".gv",   ".puml", ".doc",  ".docx", ".odt", ".rtf", ".ppt",   ".pptx", ".odp",  ".xls",
    ".xlsx", ".ods",  ".mp4",  ".webm", ".zip", ".gz",  NULL};

const option look_options[] = {
    {"color", "WHEN", "auto, always or never", .implied = "always"},
    {"width", "COLUMNS", "the terminal's by default, or else 100"},
    {0},
};

const option rendering_options[] = {
    {"by-rank", NULL, "a section for each process, not one timeline"},
    {"hide", "WHAT", "any of clocks,reasons,state,summary",
     .implied = "clocks,reasons,state,summary"},
    {"vector-clocks", NULL, "show each step's vector clock too"},
    {"only", "KINDS", "any of notes,sections,messages"},
    {"lock", "NAME", "only the steps of this lock, and the program's notes"},
    {"ranks", "LIST", "only the steps of these, as in 0,2-3"},
    {"first", "N", "only the first N events"},
    {"step", "N", "only up to this step, as the page counts them"},
    {"picture", "KIND", "for svg, tex and tikz: space-time or network"},
    {"overlays", NULL, "for tex and tikz: a Beamer slide for each step"},
    {"format", "FORMAT", "one of:" FORMATS(LISTED)},
    {"output", "FILE", "write there; its ending chooses the format", 'o'},
    {0},
};

static const char *ending_of(const char *path)
{
    return path && strrchr(path, '.') ? strrchr(path, '.') : "";
}

/* -1 for a format that lmx does not write. */
static int format_for(const char *ending)
{
    for (int i = 0; i < LMX_LENGTH(formats); i++)
        if (lmx_choice_index(ending, formats[i]->endings) >= 0)
            return i;
    return lmx_choice_index(ending, other_endings) >= 0 ? -1 : 0;
}

static bool choose_format(output *o, const options *given, lmx_error *error)
{
    const char *names[LMX_LENGTH(formats) + 1] = {0};
    int chosen = format_for(ending_of(o->path));
    for (int i = 0; i < LMX_LENGTH(formats); i++)
        names[i] = formats[i]->name;
    if (!option_choice(given, "format", names, &chosen, error))
        return false;
    if (chosen >= 0) {
        o->format = formats[chosen];
        return true;
    }
    lmx_error_set(error, "%s: a run cannot be written as %s. The formats are", o->path,
                  ending_of(o->path));
    for (int i = 0; i < LMX_LENGTH(formats); i++)
        lmx_error_append(error, "%s %s (%s)", i ? "," : "", formats[i]->name,
                         formats[i]->endings[0]);
    return false;
}

bool output_suits_scenario(const char *path, lmx_error *error)
{
    const char *ending = ending_of(path);
    return strcasecmp(ending, ".scn") == 0 || format_for(ending) == 0 ||
           lmx_fail(error,
                    "%s: this saves a scenario, not %s. Name it FILE.scn; \"lmx run FILE.scn -o "
                    "...\" then writes it in any of the formats:" FORMATS(LISTED),
                    path, ending);
}

static bool choose_hidden(output *o, const char *list, lmx_error *error)
{
    static const char *const parts[] = {"clocks", "reasons", "state", "summary", NULL};
    return option_set("hide", list, parts, &o->hidden, error);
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
    if (!option_choice(given, "color", whens, &when, error) ||
        !option_number(given, "width", NARROWEST, WIDEST, &width, error))
        return false;
    o->width = (int)width;
    o->coloured = when == ALWAYS || (when == AUTO && on_terminal && !(no_colour && *no_colour) &&
                                     !(terminal && strcmp(terminal, "dumb") == 0));
    return true;
}

bool output_choose_look(output *o, const options *given, lmx_error *error)
{
    const char *path = option_text(given, "output");
    *o = (output){formats[0], path && strcmp(path, "-") != 0 ? path : NULL};
    if (given->operands[0])
        output_file_protect(given->operands[0]);
    return (!o->path || output_file_may_write(o->path, error)) && choose_look(o, given, error);
}

bool output_choose_verdict(output *o, const options *given, lmx_error *error)
{
    *o = (output){formats[0], .most_events = SIZE_MAX, .verdict_only = true};
    return choose_look(o, given, error);
}

static bool choose_picture(output *o, const options *given, lmx_error *error)
{
    int network = 0;
    if (!option_choice(given, "picture", (const char *[]){"space-time", "network", NULL}, &network,
                       error))
        return false;
    if (option_text(given, "picture") && !o->format->draws)
        return lmx_fail(error, "--picture needs -o FILE.svg, FILE.tex or FILE.tikz");
    o->overlays = option_text(given, "overlays");
    o->network = network;
    o->network_lock = o->selection.lock;
    o->selection.lock = network ? NULL : o->selection.lock;
    return !o->overlays || o->format->has_slides ||
           lmx_fail(error, "--overlays needs -o FILE.tex or FILE.tikz");
}

bool output_choose(output *o, const options *given, lmx_error *error)
{
    int64_t first = RUN_MOST_EVENTS, step = 0;
    bool valid = output_choose_look(o, given, error) && choose_format(o, given, error) &&
                 choose_hidden(o, option_text(given, "hide"), error) &&
                 option_number(given, "first", 1, RUN_MOST_EVENTS, &first, error) &&
                 option_number(given, "step", 1, RUN_MOST_EVENTS, &step, error);
    o->last_step = (size_t)step;
    o->most_events = (size_t)first;
    o->selection = (selection){option_text(given, "only"), option_text(given, "lock"),
                               option_text(given, "ranks")};
    o->by_rank = option_text(given, "by-rank");
    o->vector_clocks = option_text(given, "vector-clocks");
    return valid && choose_picture(o, given, error);
}

int output_present(const output *o, lmx_run *run, run_verdict *verdict)
{
    output_file file;
    lmx_error error;
    if (run->log.events.count > o->most_events) {
        run->log.events.count = lmx_log_step_end(&run->log, o->most_events - 1);
        run->cut = true;
    }
    size_t end = 0;
    for (size_t step = 0; step < o->last_step && end < run->log.events.count; step++)
        end = lmx_log_step_end(&run->log, end);
    if (end && end < run->log.events.count) {
        run->log.events.count = end;
        run->cut = true;
    }
    hide_answers(run, o->hidden);
    if (selection_is_given(o->selection) && !o->format->selects)
        lmx_error_set(&error,
                      "lmx: %s shows every event; leave out --only, --lock and --ranks, or use "
                      "text, html, jsonl or mermaid",
                      o->format->name);
    bool written =
        (!selection_is_given(o->selection) ||
         (o->format->selects && selection_apply(o->selection, run, &error))) &&
        (!o->vector_clocks || run_add_vectors(run, &error)) &&
        output_file_open(&file, o->path, &error) &&
        output_file_close(
            &file, o->format->render(&(rendering){file.stream, o, run, verdict}, &error), &error);
    int status = verdict_has_failure(verdict) ? EXIT_VIOLATED
                 : verdict->doubt             ? EXIT_INCOMPLETE
                                              : EXIT_HELD;
    if (written && status != EXIT_HELD && (o->path || o->hidden & HIDE_SUMMARY))
        fputs(status == EXIT_VIOLATED
                  ? "lmx: a property or an expectation failed; the timeline's summary says which\n"
                  : "lmx: the verdict is incomplete; the timeline's summary says why\n",
              stderr);
    verdict_free(verdict);
    return written ? status : refuse(&error);
}
