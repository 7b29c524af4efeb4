#include "render/page_data.h"

#include "render/colours.h"
#include "render/geometry.h"
#include "render/json_lines.h"
#include "render/lock_costs.h"
#include "render/phrase.h"
#include "render/selection.h"

/* In JSON a "<" can only be inside a string, where its escape means the same. */
static void add_line(lmx_text *out, const char *separator, lmx_text *line)
{
    lmx_text_add(out, separator);
    for (const char *at = line->at; *at;) {
        size_t plain = strcspn(at, "<\n");
        lmx_text_add_bytes(out, at, plain);
        lmx_text_add(out, at[plain] == '<' ? "\\u003c" : "");
        at += plain + (at[plain] != '\0');
    }
    lmx_text_clear(line);
}

static void add_colours_and_sources(lmx_text *line, const lmx_run *run)
{
    const char *separator = "";
    palette colours = palette_of(run);
    line->count -= strlen("}\n");
    lmx_text_add(line, ",\"colours\":[");
    for (size_t i = 0; i < run->locks.count; i++)
        for (int type = 0; type < run->locks.at[i].type_count; type++, separator = ",")
            lmx_text_printf(line, "%s%d", separator,
                            type_colour(&colours, run->locks.at[i].types[type].name));
    lmx_text_add(line, "]");
    for (const run_source *source = run->sources.at; source < run->sources.at + run->sources.count;
         source++) {
        lmx_text_add(line, source == run->sources.at ? ",\"sources\":[[" : ",[");
        lmx_text_add_json(line, source->name);
        lmx_text_add(line, ",");
        lmx_text_add_json(line, source->text ? source->text : "");
        lmx_text_add(line, source + 1 == run->sources.at + run->sources.count ? "]]" : "]");
    }
}

void page_data_add(lmx_text *out, const lmx_run *run, const run_verdict *verdict)
{
    lmx_text line = {0}, words = {0};
    int *columns = run_columns(run);
    run_write_begin(run, &line);
    add_colours_and_sources(&line, run);
    if (verdict)
        lock_costs_add_json(&line, run);
    lmx_text_add(&line, "}");
    add_line(out, "[", &line);
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_write_event(&line, &run->log.events.at[i]);
        line.count -= strlen("}\n");
        lmx_text_printf(&line, ",\"column\":%d", columns[i]);
        int64_t about = selection_lock_of(run, i);
        if (about != run->log.events.at[i].lock)
            lmx_text_printf(&line, ",\"about\":%lld", (long long)about);
        phrase_event(&words, run, i);
        lmx_write_string(&line, "words", words.at);
        lmx_text_clear(&words);
        bool decides = run->log.events.at[i].kind == LMX_EVENT_DECIDE;
        if (decides)
            phrase_decision(&words, run, &run->log.events.at[i]);
        else if (lmx_opens_step(&run->log.events.at[i]))
            phrase_sends(&words, run, i);
        lmx_write_string(&line, decides ? "decision" : "sends", words.count ? words.at : NULL);
        lmx_text_clear(&words);
        lmx_text_add(&line, "}");
        add_line(out, ",\n", &line);
    }
    if (verdict) {
        json_lines_add_summary(&line, run, verdict);
        add_line(out, ",\n", &line);
    }
    lmx_text_add(out, "]");
    free(columns);
    lmx_text_free(&line);
    lmx_text_free(&words);
}
