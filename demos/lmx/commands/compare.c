/* lmx compare */
#include "cli/output_file.h"
#include "cli/plugin.h"
#include "cli/status.h"
#include "core/registry.h"
#include "figures/plot.h"
#include "formats/latex_table.h"
#include "sim/measure.h"
#include "sim/workload.h"

enum { MOST_SIZES = 16, MOST_ALGORITHMS = 32, MOST_PROCESSES = 512 };
enum { AS_TEXT, AS_CSV, AS_LATEX, AS_SVG };

typedef struct {
    const char *name, *theory, *delay_theory;
    measurement at[MOST_SIZES];
} series;

typedef struct {
    int sizes[MOST_SIZES], size_count, load, format;
    LMX_ARRAY(series) all;
    bool failed;
} comparison;

static bool read_sizes(comparison *c, const char *text, lmx_error *error)
{
    for (char *end; *(text += strspn(text, ", ")); text = end) {
        long size = strtol(text, &end, 10);
        if (size < 2 || size > MOST_PROCESSES || c->size_count == MOST_SIZES)
            break;
        int place = c->size_count++;
        for (; place > 0 && c->sizes[place - 1] > size; place--)
            c->sizes[place] = c->sizes[place - 1];
        c->sizes[place] = (int)size;
    }
    return (c->size_count && !*text) ||
           lmx_fail(error, "--processes takes up to %d numbers from 2 to %d, as in 4,16,64",
                    MOST_SIZES, MOST_PROCESSES);
}

static bool read_options(comparison *c, const options *o, lmx_error *error)
{
    const char *sizes = option_text(o, "processes");
    return read_sizes(c, sizes ? sizes : "4,16,64", error) &&
           option_choice(o, "load", load_names, &c->load, error) &&
           option_format(o, (const char *[]){"text", "csv", "tex", "svg", NULL}, &c->format, error);
}

static bool add_series(comparison *c, const char *spec, const char *file, lmx_error *error)
{
    series own = {file ? file : spec};
    bool valid = c->all.count < MOST_ALGORITHMS ||
                 lmx_fail(error, "compare at most %d algorithms", MOST_ALGORITHMS);
    for (int i = 0; valid && i < c->size_count; i++) {
        scenario s;
        valid = scenario_generate(&s, (scenario_overrides){spec, file}, c->sizes[i], 0, 1, error) &&
                (s.spec.algorithm->family == LMX_MUTEX ||
                 lmx_fail(error, "%s is no mutex, and only those are compared", own.name)) &&
                measure(&s, (load_level)c->load, &own.at[i], error);
        own.theory = valid ? s.spec.algorithm->theory : NULL;
        own.delay_theory = valid ? s.spec.algorithm->delay_theory : NULL;
        scenario_free(&s);
        if (own.at[i].failed) {
            lmx_error_set(error,
                          "lmx: %s breaks a property with %d processes, so its figures mean "
                          "little; \"lmx check\" shows how",
                          own.name, c->sizes[i]);
            print_error(error);
            c->failed = true;
        }
    }
    if (valid)
        LMX_PUSH(c->all, own);
    return valid;
}

static bool is_plugin(const char *operand)
{
    const char *ending = strrchr(operand, '.');
    return strchr(operand, '/') ||
           (ending && lmx_choice_index(ending, (const char *[]){".so", ".dylib", NULL}) >= 0);
}

/* Plug-ins come last, since one may take the name of a built-in algorithm. */
static bool measure_all(comparison *c, const char *const *operands, lmx_error *error)
{
    for (const lmx_algorithm *const *known = lmx_built_in; !*operands && *known; known++)
        if ((*known)->family == LMX_MUTEX && !add_series(c, (*known)->name, NULL, error))
            return false;
    for (const char *const *name = operands; *name; name++)
        if (!is_plugin(*name) && !add_series(c, *name, NULL, error))
            return false;
    for (const char *const *name = operands; *name; name++)
        if (is_plugin(*name) &&
            (!plugin_load(*name, error) || !add_series(c, plugin_algorithm()->name, *name, error)))
            return false;
    return true;
}

static void fill_table(const comparison *c, table *t)
{
    static const char *const headings[][2] = {{"algorithm", "algorithm"},
                                              {"N", "processes"},
                                              {"messages", "messages_per_entry"},
                                              {"in theory", "messages_theory"},
                                              {"delay", "sync_delay"},
                                              {"in theory", "sync_delay_theory"},
                                              {"response", "response_time"},
                                              {"overtaken", "worst_overtaking"}};
    bool is_csv = c->format == AS_CSV;
    for (int i = 0; i < LMX_LENGTH(headings); i++)
        lmx_table_add(t, "%s", headings[i][is_csv]);
    lmx_table_end_row(t);
    for (const series *own = c->all.at; own < c->all.at + c->all.count; own++) {
        for (int i = 0; i < c->size_count; i++) {
            lmx_table_add(t, "%s", is_csv || !i ? own->name : "");
            lmx_table_add(t, "%d", c->sizes[i]);
            lmx_table_add(t, "%.2f", own->at[i].messages);
            lmx_table_add(t, "%s", own->theory && (is_csv || !i) ? own->theory : "");
            if (own->at[i].delay < 0)
                lmx_table_add(t, "%s", "");
            else
                lmx_table_add(t, "%.2f", own->at[i].delay);
            lmx_table_add(t, "%s", own->delay_theory && (is_csv || !i) ? own->delay_theory : "");
            lmx_table_add(t, "%.2f", own->at[i].response);
            lmx_table_add(t, "%d", own->at[i].overtaking);
        }
    }
}

static void write_plot(const comparison *c, FILE *out)
{
    static const char *const titles[] = {"Messages an entry", "Synchronisation delay, in T",
                                         "Response time, in T", "Worst overtaking"};
    const char *names[MOST_ALGORITHMS];
    double values[LMX_LENGTH(titles)][MOST_ALGORITHMS * MOST_SIZES];
    plot_axes axes = {c->size_count, (int)c->all.count, c->sizes, names};
    for (int i = 0; i < axes.series_count * c->size_count; i++) {
        const measurement *m = &c->all.at[i / c->size_count].at[i % c->size_count];
        names[i / c->size_count] = c->all.at[i / c->size_count].name;
        values[0][i] = m->messages;
        values[1][i] = m->delay;
        values[2][i] = m->response;
        values[3][i] = m->overtaking;
    }
    picture p = {0};
    picture_text(&p, (point){16, 28}, 17, START, INK,
                 c->load ? "Under high load; a message takes T"
                         : "Under low load; a message takes T");
    for (int panel = 0; panel < LMX_LENGTH(titles); panel++)
        draw_plot(&p, &axes, panel, titles[panel], values[panel]);
    draw_plot_legend(&p, &axes);
    picture_write_svg(&p, out);
    picture_free(&p);
}

static void write_result(const comparison *c, FILE *out)
{
    table t = {0};
    fill_table(c, &t);
    if (c->format == AS_SVG) {
        write_plot(c, out);
    } else if (c->format == AS_CSV) {
        lmx_table_write_csv(&t, out);
    } else if (c->format == AS_LATEX) {
        table_write_latex(&t, out, "tabular");
    } else {
        fprintf(out,
                "Measured in the simulator, where a message takes T and a holder stays 3T.\n%s\n\n",
                c->load ? "High load: everybody asks again as soon as it has left."
                        : "Low load: one request at a time, from a random process.");
        lmx_table_write_text(&t, out);
        fputs("\nmessages   for each entry; K is the size of a quorum, and d the distance to the "
              "token\n"
              "delay      from an exit to the entry of one that was waiting, in T\n"
              "response   from a request to its entry, in T\n"
              "overtaken  the most entries during one wait, by those that asked T or more later\n",
              out);
    }
    lmx_table_free(&t);
}

static int run_compare(const options *o)
{
    comparison c = {0};
    lmx_error error;
    output_file file = {0};
    int status = !read_options(&c, o, &error) || !measure_all(&c, o->operands, &error)
                     ? refuse_usage(&error)
                 : !output_file_open(&file, option_text(o, "output"), &error) ? refuse(&error)
                                                                              : EXIT_HELD;
    if (status == EXIT_HELD) {
        write_result(&c, file.stream);
        status = !output_file_close(&file, true, &error) ? refuse(&error)
                 : c.failed                              ? EXIT_VIOLATED
                                                         : EXIT_HELD;
    }
    free(c.all.at);
    return status;
}

static const option own_options[] = {
    {"processes", "N,N,...", "(default: 4,16,64)", 'n'},
    {"load", "LEVEL", "low or high (default: low)"},
    {"format", "FORMAT", "text, csv, tex or svg"},
    {"output", "FILE", "write there; its ending chooses the format", 'o'},
    {0},
};

const command compare_command = {
    .name = "compare",
    .operands = "[ALGORITHM...]",
    .purpose = "the textbook's table of costs, measured",
    .about = "Each ALGORITHM is a spec, or a plug-in's FILE.so. With none, it takes every mutex.",
    .options = {own_options},
    .run = run_compare,
    .most_operands = MOST_ALGORITHMS,
};
