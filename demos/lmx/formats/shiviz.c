/* --format shiviz: a host and its vector clock on one line, and the step on the next. */
#include "formats/format.h"
#include "render/geometry.h"
#include "render/phrase.h"

#include <ctype.h>

static void flatten(lmx_text *text, char filler)
{
    lmx_text safe = {0};
    lmx_text_add(&safe, "");
    lmx_text_add_printable(&safe, lmx_text_string(text));
    for (size_t i = 0; i < safe.count; i++)
        if (safe.at[i] == ' ')
            safe.at[i] = filler;
    lmx_text_free(text);
    *text = safe;
}

static bool render(const rendering *r, lmx_error *error)
{
    const lmx_run *run = r->run;
    uint32_t *vectors = run_vector_clocks(run, true, error);
    if (!vectors)
        return false;
    lmx_text *hosts = lmx_allocate((size_t)run->size, sizeof *hosts), line = {0};
    for (int rank = 0; rank < run->size; rank++) {
        lmx_text_add(&hosts[rank], run->names[rank]);
        flatten(&hosts[rank], '_');
    }
    fputs("(?<host>\\S*) (?<clock>{.*})\\n(?<event>.*)\n\n", r->out);
    for (size_t i = 0; i < run->log.events.count; i++) {
        if (!lmx_is_own_step(&run->log.events.at[i]))
            continue;
        const uint32_t *vector = vectors + i * (size_t)run->size;
        lmx_text_clear(&line);
        for (int rank = 0; rank < run->size; rank++) {
            if (!vector[rank])
                continue;
            lmx_text_separate(&line, ", ");
            lmx_text_add_json(&line, hosts[rank].at);
            lmx_text_printf(&line, ":%u", vector[rank]);
        }
        fprintf(r->out, "%s {%s}\n", hosts[run->log.events.at[i].rank].at, line.at);
        lmx_text_clear(&line);
        phrase_step(&line, run, i);
        flatten(&line, ' ');
        fprintf(r->out, "%s\n", line.at);
    }
    for (int rank = 0; rank < run->size; rank++)
        lmx_text_free(&hosts[rank]);
    lmx_text_free(&line);
    free(hosts);
    free(vectors);
    return true;
}

const output_format shiviz_format = {"shiviz", {".shiviz"}, render};
