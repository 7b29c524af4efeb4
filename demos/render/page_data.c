#include "render/page_data.h"

#include "render/colours.h"
#include "render/geometry.h"
#include "render/phrase.h"
#include "render/records.h"

/* In JSON a "<" can only be inside a string, where its escape means the same. */
static void add_record(lmx_text *out, const char *separator, lmx_text *record)
{
    lmx_text_add(out, separator);
    for (const char *at = record->at; *at;) {
        size_t plain = strcspn(at, "<\n");
        lmx_text_add_bytes(out, at, plain);
        lmx_text_add(out, at[plain] == '<' ? "\\u003c" : "");
        at += plain + (at[plain] != '\0');
    }
    lmx_text_clear(record);
}

static void add_colours_and_sources(lmx_text *record, const lmx_run *run)
{
    const char *separator = "";
    record->count -= strlen("}\n");
    lmx_text_add(record, ",\"colours\":[");
    for (size_t i = 0; i < run->locks.count; i++)
        for (int type = 0; type < run->locks.at[i].type_count; type++, separator = ",")
            lmx_text_printf(record, "%s%d", separator,
                            type_colour(run->locks.at[i].types[type].name));
    lmx_text_add(record, "]");
    for (const run_source *source = run->sources.at; source < run->sources.at + run->sources.count;
         source++) {
        lmx_text_add(record, source == run->sources.at ? ",\"sources\":[[" : ",[");
        lmx_text_add_json(record, source->name);
        lmx_text_add(record, ",");
        lmx_text_add_json(record, source->text ? source->text : "");
        lmx_text_add(record, source + 1 == run->sources.at + run->sources.count ? "]]" : "]");
    }
    lmx_text_add(record, "}");
}

void page_data_add(lmx_text *out, const lmx_run *run, const run_verdict *verdict)
{
    lmx_text record = {0}, words = {0};
    int *columns = run_columns(run);
    run_write_begin(run, &record);
    add_colours_and_sources(&record, run);
    add_record(out, "[", &record);
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_write_event(&record, &run->log.events.at[i]);
        record.count -= strlen("}\n");
        lmx_text_printf(&record, ",\"column\":%d", columns[i]);
        phrase_event(&words, run, i);
        lmx_write_string(&record, "words", words.at);
        lmx_text_clear(&words);
        if (lmx_opens_step(&run->log.events.at[i]))
            phrase_sends(&words, run, i);
        lmx_write_string(&record, "sends", words.count ? words.at : NULL);
        lmx_text_clear(&words);
        lmx_text_add(&record, "}");
        add_record(out, ",\n", &record);
    }
    if (verdict) {
        records_add_summary(&record, run, verdict);
        add_record(out, ",\n", &record);
    }
    lmx_text_add(out, "]");
    free(columns);
    lmx_text_free(&record);
    lmx_text_free(&words);
}
