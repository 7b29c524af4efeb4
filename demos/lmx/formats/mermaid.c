/* --format mermaid: a sequence diagram, with each message drawn where it arrives. */
#include "formats/format.h"
#include "render/phrase.h"

#include <ctype.h>

enum { MOST_CHARACTERS = 50000 }; /* Mermaid's own limit */

/* Nearly every mark means something to Mermaid somewhere, so those go as entities. */
static void end_line(lmx_text *out, const char *text)
{
    lmx_text safe = {0};
    lmx_text_add_printable(&safe, text);
    text = lmx_text_string(&safe);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c >= 0x80 || isalnum(*c) || strchr(" (),.", *c))
            lmx_text_add_bytes(out, c, 1);
        else
            lmx_text_printf(out, "#%d;", *c);
    }
    lmx_text_add(out, text[strspn(text, " ")] ? "\n" : "#32;\n");
    lmx_text_free(&safe);
}

static void add_event(lmx_text *out, const lmx_run *run, size_t index, int *active)
{
    const lmx_event *event = &run->log.events.at[index];
    lmx_text words = {0};
    if (event->kind == LMX_EVENT_RECEIVE || event->kind == LMX_EVENT_DROP) {
        lmx_text_printf(out, "    p%d%sp%d: ", event->peer,
                        event->kind == LMX_EVENT_DROP ? "--x" : "->>", event->rank);
        phrase_message(&words, run, index);
    } else {
        if (event->rank == LMX_NOBODY)
            lmx_text_printf(out, "    Note over p0,p%d: ", run->size - 1);
        else
            lmx_text_printf(out, "    Note over p%d: ", event->rank);
        phrase_event(&words, run, index);
        if (event->text && (event->rank == LMX_NOBODY || event->kind == LMX_EVENT_NOTE))
            lmx_text_printf(&words, "%s%s", words.count ? ": " : "", event->text);
    }
    end_line(out, lmx_text_string(&words));
    lmx_text_free(&words);
    if (event->kind == LMX_EVENT_ENTER && !event->partial) {
        lmx_text_printf(out, "    activate p%d\n", event->rank);
        active[event->rank]++;
    } else if (event->kind == LMX_EVENT_EXIT && !event->partial && active[event->rank]) {
        lmx_text_printf(out, "    deactivate p%d\n", event->rank);
        active[event->rank]--;
    }
}

static bool render(const rendering *r, lmx_error *error)
{
    const lmx_run *run = r->run;
    lmx_text out = {0};
    int *active = lmx_allocate((size_t)run->size, sizeof(int));
    lmx_text_add(&out, "sequenceDiagram\n");
    for (int rank = 0; rank < run->size; rank++) {
        lmx_text_printf(&out, "    participant p%d as ", rank);
        end_line(&out, run->names[rank]);
    }
    lmx_text_printf(&out, "    Note over p0,p%d: ", run->size - 1);
    end_line(&out, run->title);
    size_t taken = 0;
    for (; taken < run->log.events.count && out.count <= MOST_CHARACTERS; taken++)
        if (!run->log.events.at[taken].hidden && run->log.events.at[taken].kind != LMX_EVENT_SEND &&
            run->log.events.at[taken].kind != LMX_EVENT_INIT)
            add_event(&out, run, taken, active);
    bool fits = out.count <= MOST_CHARACTERS ||
                lmx_fail(error,
                         "lmx: Mermaid takes at most %d characters, which is about %zu of these "
                         "events; select a part with --first N",
                         MOST_CHARACTERS, taken);
    if (fits)
        fputs(out.at, r->out);
    lmx_text_free(&out);
    free(active);
    return fits;
}

const output_format mermaid_format = {"mermaid", {".mmd", ".mermaid"}, render, .selects = true};
