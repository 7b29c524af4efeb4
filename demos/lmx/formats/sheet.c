#include "formats/sheet.h"

#include "figures/picture.h"
#include "formats/latex_table.h"
#include "formats/terminal.h"
#include "render/phrase.h"
#include "sim/variants.h"

#define SHORT_BLANK "_____"
#define LONG_BLANK "________________________"

enum { WIDTH = 100 };

typedef LMX_ARRAY(const json *) variable_list;

typedef struct {
    const sheet *sheet;
    const lmx_run *run;
    FILE *out;
    variable_list *variables; /* by rank, as of the event that has been reached */
    bool has_queues;          /* or else all variables are asked for */
    lmx_text words;
    lmx_arena memory;
} writer;

static bool is_queue(const char *name)
{
    return strstr(name, "queue") || strstr(name, "deferred");
}

static void follow(writer *w, const lmx_event *event)
{
    const json *changes = json_parse(event->state, &w->memory);
    JSON_EACH (change, changes) {
        variable_list *own = &w->variables[event->rank];
        size_t i = 0;
        while (i < own->count && strcmp(own->at[i]->key, change->key) != 0)
            i++;
        if (i == own->count)
            LMX_PUSH(*own, change);
        own->at[i] = change;
    }
}

static const char *variables_of(writer *w, int rank, bool only_queues)
{
    lmx_text object = {0};
    for (size_t i = 0; i < w->variables[rank].count; i++) {
        const json *variable = w->variables[rank].at[i];
        if (only_queues && !is_queue(variable->key))
            continue;
        lmx_text_add(&object, object.count ? "," : "{");
        lmx_text_add_json(&object, variable->key);
        lmx_text_printf(&object, ":%.*s", (int)variable->source_length, variable->source);
    }
    lmx_text_add(&object, object.count ? "}" : "{}");
    lmx_text_clear(&w->words);
    phrase_variables(&w->words, object.at, false);
    lmx_text_free(&object);
    return w->words.count ? w->words.at : "none";
}

/* ---- Which steps are listed ---- */

/* One past the steps that only set things up. */
static size_t first_listed(const lmx_run *run)
{
    size_t first = 0;
    while (first < run->log.events.count && (run->log.events.at[first].kind == LMX_EVENT_INIT ||
                                             run->log.events.at[first].kind == LMX_EVENT_CLOCK ||
                                             run->log.events.at[first].kind == LMX_EVENT_SAY))
        first = lmx_log_step_end(&run->log, first);
    return first;
}

/* Where a sheet's list of steps ends. If it asks for the order of entry, that is the last request,
 * since later steps would give the answer away. */
static size_t end_of_list(const sheet *s)
{
    size_t end = s->run->log.events.count;
    while (s->asked & ASK_ORDER && end && s->run->log.events.at[end - 1].kind != LMX_EVENT_REQUEST)
        end--;
    return end;
}

static bool is_listed(const lmx_event *event)
{
    return lmx_opens_step(event) && event->kind != LMX_EVENT_SAY;
}

size_t sheet_rows(const sheet *s)
{
    size_t rows = 0;
    for (size_t i = first_listed(s->run), end = end_of_list(s); i < end; i++)
        rows += is_listed(&s->run->log.events.at[i]);
    return rows;
}

static bool overtakes(const lmx_run *run, size_t arrival)
{
    const lmx_event *events = run->log.events.at;
    for (size_t i = arrival + 1; i < run->log.events.count; i++)
        if (lmx_is_arrival(&events[i]) && events[i].rank == events[arrival].rank &&
            events[i].peer == events[arrival].peer &&
            run->graph.send_of[i] < run->graph.send_of[arrival])
            return true;
    return false;
}

/* With no reason, and nothing that a message carries. */
static const char *tell_step(writer *w, size_t index)
{
    const lmx_event *event = &w->run->log.events.at[index];
    const char *const *names = w->run->names;
    lmx_text_clear(&w->words);
    if (lmx_is_arrival(event)) {
        const char *what = w->sheet->asked & ASK_MESSAGES && !overtakes(w->run, index)
                               ? "the next message"
                               : event->type;
        if (event->kind == LMX_EVENT_RECEIVE)
            lmx_text_printf(&w->words, "%s gets %s from %s", names[event->rank], what,
                            names[event->peer]);
        else
            lmx_text_printf(&w->words, "%s from %s to %s is %s", what, names[event->peer],
                            names[event->rank],
                            event->kind == LMX_EVENT_DROP ? "lost" : "duplicated");
    } else if (event->kind == LMX_EVENT_EXIT && w->sheet->asked & ASK_ORDER &&
               scenario_family(w->sheet->scenario)->exclusive) {
        lmx_text_add(&w->words, "the holder leaves");
    } else {
        phrase_event(&w->words, w->run, index);
        if (event->rank == LMX_NOBODY && event->text)
            lmx_text_printf(&w->words, ": %s", event->text);
    }
    return w->words.at;
}

/* ---- Writing ---- */

static void paragraph(writer *w, const char *text)
{
    terminal f = {w->out, WIDTH};
    if (w->sheet->as_latex)
        latex_put(w->out, text);
    else
        terminal_add(&f, PLAIN, text);
    fputs("\n\n", w->out);
    terminal_free(&f);
}

static void write_table(writer *w, table *t)
{
    if (w->sheet->as_latex)
        table_write_latex(t, w->out, "longtable");
    else
        lmx_table_write_text(t, w->out);
    fputs("\n", w->out);
    lmx_table_free(t);
}

static void add_givens(writer *w, int rank, uint64_t clock, table *t)
{
    static const char *const link_words[] = {"", "quorum", "neighbours", "next in the ring"};
    const scenario *s = w->sheet->scenario;
    lmx_text facts = {0};
    const char *own = variables_of(w, rank, false);
    lmx_text_add(&facts, w->words.count ? own : "");
    if (s->layout.shape != LMX_NO_LINKS && !strstr(own, link_words[s->layout.shape])) {
        lmx_text_separate(&facts, " · ");
        lmx_text_printf(&facts, "%s:", link_words[s->layout.shape]);
        for (int i = 0; i < s->layout.links[rank].count; i++)
            lmx_text_printf(&facts, " %s", s->names[s->layout.links[rank].ranks[i]]);
    }
    if (scenario_family(s)->values) {
        lmx_text_separate(&facts, " · ");
        lmx_text_printf(&facts, "its %s: %d", scenario_family(s)->results ? "vote" : "value",
                        scenario_value(s, rank));
    }
    for (int to = 0; s->lies && s->lies[rank] && to < s->size; to++)
        if (s->lies[rank][to] >= 0)
            lmx_text_printf(&facts, " · it always tells %s %d", s->names[to], s->lies[rank][to]);
    lmx_table_add(t, "%s", s->names[rank]);
    lmx_table_add(t, "%llu", (unsigned long long)clock);
    lmx_table_add(t, "%s", lmx_text_string(&facts));
    lmx_text_free(&facts);
}

static void write_givens(writer *w, size_t first)
{
    const lmx_event *events = w->run->log.events.at;
    uint64_t *clocks = lmx_allocate((size_t)w->run->size, sizeof *clocks);
    lmx_text remarks = {0};
    for (size_t i = 0; i < first; i++) {
        follow(w, &events[i]);
        if (events[i].rank != LMX_NOBODY)
            clocks[events[i].rank] = events[i].clock;
        if (events[i].kind == LMX_EVENT_INIT && events[i].text) {
            lmx_text_separate(&remarks, " ");
            phrase_step(&remarks, w->run, i);
            lmx_text_add(&remarks, ".");
        }
    }
    table t = {0};
    lmx_table_add(&t, "process");
    lmx_table_add(&t, "clock");
    lmx_table_add(&t, "at the start");
    lmx_table_end_row(&t);
    for (int rank = 0; rank < w->run->size; rank++)
        add_givens(w, rank, clocks[rank], &t);
    write_table(w, &t);
    if (remarks.count)
        paragraph(w, remarks.at);
    lmx_text_free(&remarks);
    free(clocks);
}

static void write_questions(writer *w)
{
    unsigned asked = w->sheet->asked;
    lmx_text text = {0};
    if (asked & ASK_CLOCKS ||
        w->sheet->scenario->spec.algorithm->traits & (LMX_STAMPS_REQUESTS | LMX_READS_CLOCK))
        lmx_text_printf(&text,
                        "Each step adds 1 to its process's clock. A receive first raises that to "
                        "the message's clock. %s Ties go to the process that is listed first. ",
                        w->sheet->scenario->ticks
                            ? "If a receive sends anything, the clock ticks once more for that."
                            : "All that a step sends carries the step's clock.");
    lmx_text_add(&text, "A message to oneself is handled within the same step.");
    paragraph(w, text.at);
    lmx_text_clear(&text);
    lmx_text_add(&text, asked & ASK_CLOCKS ? "Give the clock of each step. " : "");
    lmx_text_add(&text, asked & ASK_MESSAGES ? "Say what each step sends, and to whom. " : "");
    lmx_text_add(&text, !(asked & ASK_QUEUES) ? ""
                        : w->has_queues       ? "Give the process's queue after each step. "
                                              : "Give the process's variables after each step. ");
    lmx_text_add(&text, asked & ASK_ORDER
                            ? "Give the order in which the processes enter. " PLAIN_END_RULE
                            : "");
    paragraph(w, text.at);
    lmx_text_free(&text);
}

static void add_row(writer *w, size_t index, table *t)
{
    const lmx_event *event = &w->run->log.events.at[index];
    unsigned asked = lmx_is_input(event) ? w->sheet->asked : 0;
    bool is_key = w->sheet->is_key;
    lmx_table_add(t, "%zu", t->cells.count / t->columns);
    lmx_table_add(t, "%s", tell_step(w, index));
    if (asked & ASK_CLOCKS && is_key)
        lmx_table_add(t, "%llu", (unsigned long long)event->clock);
    else if (asked & ASK_CLOCKS)
        lmx_table_add(t, SHORT_BLANK);
    lmx_text_clear(&w->words);
    phrase_sends(&w->words, w->run, index);
    if (asked & ASK_MESSAGES)
        lmx_table_add(t, "%s", !is_key ? LONG_BLANK : w->words.count ? w->words.at : "nothing");
    if (asked & ASK_QUEUES)
        lmx_table_add(t, "%s", is_key ? variables_of(w, event->rank, w->has_queues) : LONG_BLANK);
    lmx_table_end_row(t);
}

static void write_steps(writer *w, size_t first)
{
    unsigned asked = w->sheet->asked;
    table t = {0};
    lmx_table_add(&t, "step");
    lmx_table_add(&t, "what happens");
    if (asked & ASK_CLOCKS)
        lmx_table_add(&t, "clock");
    if (asked & ASK_MESSAGES)
        lmx_table_add(&t, "it sends");
    if (asked & ASK_QUEUES)
        lmx_table_add(&t, "afterwards");
    lmx_table_end_row(&t);
    for (size_t i = first, end = end_of_list(w->sheet); i < end; i++) {
        follow(w, &w->run->log.events.at[i]);
        if (is_listed(&w->run->log.events.at[i]))
            add_row(w, i, &t);
    }
    write_table(w, &t);
}

static void write_order(writer *w)
{
    lmx_text_clear(&w->words);
    lmx_text_add(&w->words, "Order of entry:");
    for (size_t i = 0; w->sheet->is_key && i < w->run->log.events.count; i++)
        if (w->run->log.events.at[i].kind == LMX_EVENT_ENTER)
            lmx_text_printf(&w->words, " %s", w->run->names[w->run->log.events.at[i].rank]);
    lmx_text_add(&w->words, w->sheet->is_key ? "" : " " LONG_BLANK);
    paragraph(w, w->words.at);
}

void sheet_write(const sheet *s, FILE *out)
{
    writer w = {s, s->run, out, lmx_allocate((size_t)s->run->size, sizeof(variable_list))};
    for (size_t i = 0; i < s->run->log.events.count; i++)
        w.has_queues |= s->run->log.events.at[i].state && is_queue(s->run->log.events.at[i].state);
    if (s->as_latex)
        fputs("\\documentclass{article}\n\\usepackage{longtable}\n\\usepackage[a4paper,margin=15mm]"
              "{geometry}\n"
              "\\setlength{\\parindent}{0pt}\\setlength{\\parskip}{1ex}\\setlength{\\LTleft}{0pt}\n"
              "\\renewcommand{\\arraystretch}{1.4}\n\\begin{document}\n\\small\n",
              out);
    lmx_text_add(&w.words, s->is_key ? "Answer key" : "Exercise");
    if (s->number)
        lmx_text_printf(&w.words, " %d", s->number);
    lmx_text_add(&w.words, ": ");
    lmx_spec_format(&s->scenario->spec, &w.words);
    lmx_text_printf(&w.words, ", with %d process%s", s->run->size, s->run->size == 1 ? "" : "es");
    paragraph(&w, w.words.at);
    size_t first = first_listed(s->run);
    write_givens(&w, first);
    write_questions(&w);
    write_steps(&w, first);
    if (s->asked & ASK_ORDER)
        write_order(&w);
    fputs(s->as_latex ? "\\end{document}\n" : "", out);
    for (int rank = 0; rank < s->run->size; rank++)
        free(w.variables[rank].at);
    free(w.variables);
    lmx_text_free(&w.words);
    lmx_arena_free(&w.memory);
}
