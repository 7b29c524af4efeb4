#include "formats/hide.h"

#define TIMESTAMP_FIELD "\"timestamp\":"

/* Turns each "(8,P0)" into "(_,P0)", and a message's timestamp into "_". */
static const char *without_clocks(lmx_run *run, const char *text, lmx_text *masked)
{
    if (!text)
        return NULL;
    lmx_text_clear(masked);
    while (*text) {
        bool is_field = strncmp(text, TIMESTAMP_FIELD, strlen(TIMESTAMP_FIELD)) == 0;
        size_t kept = is_field ? strlen(TIMESTAMP_FIELD) : 1,
               digits = strspn(text + kept, "0123456789");
        lmx_text_add_bytes(masked, text, kept);
        if (digits && (is_field || (*text == '(' && text[kept + digits] == ','))) {
            lmx_text_add(masked, is_field ? "\"_\"" : "_");
            text += digits;
        }
        text += kept;
    }
    return lmx_arena_string(&run->log.strings, lmx_text_string(masked));
}

void hide_answers(lmx_run *run, unsigned hidden)
{
    lmx_text scratch = {0};
    for (size_t i = 0; i < run->log.events.count; i++) {
        lmx_event *event = &run->log.events.at[i];
        if (lmx_is_global(event->kind) || event->kind == LMX_EVENT_NOTE)
            continue;
        if (hidden & HIDE_REASONS)
            event->text = NULL;
        if (hidden & HIDE_STATE)
            event->state = NULL;
        if (hidden & HIDE_STATE && event->payload && strstr(event->payload, "\"token."))
            event->payload = NULL;
        if (hidden & HIDE_CLOCKS) {
            event->text = without_clocks(run, event->text, &scratch);
            event->state = without_clocks(run, event->state, &scratch);
            event->payload = without_clocks(run, event->payload, &scratch);
        }
    }
    lmx_text_free(&scratch);
}
