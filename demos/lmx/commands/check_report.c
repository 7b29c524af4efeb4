/* The result of lmx check, as text or as one line of JSON. */
#include "commands/check_job.h"

#include "cli/output_file.h"
#include "formats/summary.h"

typedef enum { HOLDS, FAILS, UNFINISHED, NOT_FOUND } outcome;

static const char *const outcome_names[] = {"ok", "violated", "incomplete", "not found"};

typedef struct {
    int which;
    const char *name, *holds, *fails;
} question;

static const question questions[] = {
    {PROPERTY_EXCLUSION, "exclusion", "never two inside at once", "two can be inside at once"},
    {PROPERTY_CAPACITY, "capacity", "never too many units in use", "too many units can be in use"},
    {PROPERTY_AGREEMENT, "agreement", "all who decide, decide the same", "decisions can differ"},
    {PROPERTY_VALIDITY, "validity", "only what is right is decided",
     "something wrong can be decided"},
    {PROPERTY_INVARIANT, "invariant", "the algorithm's own always holds",
     "the algorithm's own can be broken"},
    {PROPERTY_TERMINATION, "termination", "every run ends with its decisions",
     "some can be blocked for ever"},
    {DEAD_END, "deadlock", "while anyone waits, something can move",
     "some can wait while nothing can move"},
    {PROPERTY_SERVICE, "service", "every request can always still be served",
     "a request can be left unserved for ever"},
    {STARVATION, "starvation", "nobody waits for ever while others go on",
     "one can wait for ever while others go on"},
    {PROPERTY_FAIRNESS, "fairness", "entries follow (timestamp, rank) order",
     "a later request can enter before an earlier one"},
    {PROPERTY_CONCURRENCY, "concurrency", "those who may be inside together can be",
     "one can be kept out although all would fit"},
};

/* Where a family means something else by a property. */
static const struct {
    lmx_family family;
    question words;
} own_meanings[] = {
    {LMX_DEADLOCK,
     {PROPERTY_VALIDITY, "validity", "no phantom deadlock is announced",
      "a phantom deadlock can be announced"}},
    {LMX_DEADLOCK,
     {PROPERTY_TERMINATION, "termination", "every cycle that lasts is announced",
      "a cycle can go unannounced"}},
    {LMX_TIME,
     {PROPERTY_AGREEMENT, "agreement", "the clocks end within the longest delay of each other",
      "the clocks can end further apart than the longest delay"}},
};

static const question *in_own_words(const check_job *job, const question *q)
{
    for (int i = 0; i < LMX_LENGTH(own_meanings); i++)
        if (own_meanings[i].family == job->scenario.spec.algorithm->family &&
            own_meanings[i].words.which == q->which)
            return &own_meanings[i].words;
    return q;
}

static bool applies(const check_job *job, const question *q)
{
    const lmx_algorithm *algorithm = job->scenario.spec.algorithm;
    if (q->which == PROPERTY_FAIRNESS)
        return algorithm->traits & LMX_PROMISES_ORDER;
    if (q->which == STARVATION)
        return model_is_unlimited(&job->model);
    int capacity = lmx_spec_capacity(&job->scenario.spec);
    if (q->which == PROPERTY_INVARIANT)
        return algorithm->invariant;
    if (q->which == PROPERTY_CONCURRENCY)
        return lmx_is_shared(algorithm->family, capacity) && job->model.size > 1;
    if (q->which == PROPERTY_CAPACITY && !capacity)
        return false;
    return property_applies(q->which == DEAD_END ? PROPERTY_SERVICE : (property)q->which,
                            algorithm->family);
}

static outcome outcome_of(const check_job *job, unsigned properties)
{
    if (job->search.broken & properties)
        return FAILS;
    return !job->search.complete ? UNFINISHED : job->runs ? NOT_FOUND : HOLDS;
}

static void describe_subject(const check_job *job, lmx_text *out)
{
    lmx_spec_format(&job->scenario.spec, out);
    if (job->scenario.loaded_from)
        lmx_text_printf(out, " from %s", job->scenario.loaded_from);
}

static void write_rules(terminal *f, const check_job *job)
{
    const model_rules *rules = &job->model.rules;
    write_label(f, "assuming");
    const scenario *s = &job->scenario;
    const lmx_family_facts *family = scenario_family(s);
    terminal_printf(f, PLAIN, "%d process%s", job->model.size, job->model.size == 1 ? "" : "es");
    for (int rank = 0; family->exits && rank < job->model.size; rank++) {
        terminal_add(f, PLAIN, rank ? "," : family->is_lock ? "; entries " : "; work messages ");
        if (rules->entries[rank] == UNLIMITED)
            terminal_add(f, PLAIN, "unlimited");
        else
            terminal_printf(f, PLAIN, "%d", rules->entries[rank]);
    }
    for (int rank = 0, any = 0; s->spec.algorithm->family == LMX_ELECTION && rank < job->model.size;
         rank++)
        if (rules->entries[rank])
            terminal_printf(f, PLAIN, "%s %s", any++ ? "" : "; started by any of", s->names[rank]);
    if (family->values)
        terminal_add(f, PLAIN,
                     s->values          ? "; the given values"
                     : family->has_time ? "; clocks that read 0 or 1"
                     : family->results  ? "; any votes"
                                        : "; any proposals of 0 and 1");
    if (family->has_time && job->model.steps.nodes)
        terminal_printf(f, PLAIN, "; each message takes from 1 to %d ticks",
                        job->model.steps.nodes[0].self.delay);
    terminal_printf(f, PLAIN, "; %s channels", rules->unordered ? "unordered" : "FIFO");
    const struct {
        int most;
        const char *what;
    } faults[] = {{rules->drops, "lost"},
                  {rules->crashes, rules->recoveries ? "crashed and recovered" : "crashed"},
                  {rules->traitors, "lying"}};
    for (int i = 0; i < LMX_LENGTH(faults); i++)
        if (faults[i].most)
            terminal_printf(f, PLAIN, "; up to %d %s", faults[i].most, faults[i].what);
    if (s->lies)
        terminal_add(f, PLAIN, "; the given traitors");
    if (rules->crashes && s->spec.algorithm->family == LMX_ELECTION)
        terminal_add(f, PLAIN, "; after a crash, somebody with no live leader starts again");
    if (s->spec.algorithm->timer && !family->is_lock)
        terminal_add(f, PLAIN,
                     rules->early_timeouts ? "; time-outs at any moment" : "; accurate time-outs");
    if (rules->cancels)
        terminal_add(f, PLAIN, "; any waiter may give up");
    if (family->has_groups)
        terminal_add(f, PLAIN, "; two groups");
    if (family->has_ranges)
        terminal_add(f, PLAIN, "; two keys with different homes, and a range over both");
    if (rules->threads)
        terminal_add(f, PLAIN, "; a holder may ask for more");
    if (rules->skew)
        terminal_printf(f, PLAIN, "; clocks may jump by %d", rules->skew);
    if (scenario_has_faults(s) && !rules->crashes && !rules->drops)
        terminal_add(
            f, BOLD,
            "\nno faults: the scenario's are steps, so they are left out; add --crashes K or "
            "--drops K");
    terminal_end(f);
}

static void write_effort(terminal *f, const check_job *job)
{
    const search_progress *progress = &job->search.progress;
    write_label(f, "searched");
    if (job->runs)
        terminal_printf(f, PLAIN, "%zu random runs of %zu steps in all, in %.2f s", progress->runs,
                        progress->steps, job->seconds);
    else
        terminal_printf(f, PLAIN, "%s%zu states%s, up to %zu steps deep, in %.2f s and %.1f MB",
                        job->search.complete ? "all " : "", progress->states,
                        job->search.reduced ? " that matter" : "", progress->depth, job->seconds,
                        (double)progress->memory / 1e6);
    if (job->search.out_of_memory)
        terminal_add(f, PLAIN, "\nincomplete: memory ran out; check less, or try --random 10000");
    else if (!job->search.complete && !job->search.broken && !job->breaks_rules &&
             model_is_unlimited(&job->model))
        terminal_add(f, PLAIN,
                     "\nincomplete: a clock or a counter that grows makes states without end; give "
                     "--entries a number, or check fewer processes");
    else if (!job->search.complete && job->search.out_of_budget)
        terminal_printf(f, PLAIN, "\nincomplete: raise %s, check less, or try --random 10000",
                        job->ran_out);
    terminal_end(f);
}

static void write_failure(terminal *f, const check_job *job)
{
    terminal_end(f);
    write_label(f, "why");
    if (!job->breaks_rules)
        terminal_printf(f, PLAIN, "after %zu step%s%s: ", job->counterexample_steps,
                        lmx_plural(job->counterexample_steps),
                        job->search.gravest == PROPERTY_SERVICE ? " there is no way out" : "");
    terminal_add(f, PLAIN, job->explanation.at);
    terminal_end(f);
    write_label(f, "replay");
    terminal_printf(f, PLAIN, "%slmx run %s",
                    job->output.path ? "" : "add -o FILE to save the scenario below, then ",
                    job->output.path ? job->output.path : "FILE");
    if (job->scenario.loaded_from)
        terminal_printf(f, PLAIN, " --load %s", job->scenario.loaded_from);
    terminal_end(f);
    fprintf(f->out, "\n%s", job->counterexample.at);
}

static bool knows_overtaking(const check_job *job)
{
    return job->search.complete && !job->runs && !model_is_unlimited(&job->model) &&
           job->scenario.spec.algorithm->family == LMX_MUTEX;
}

static void write_overtaking(terminal *f, const check_job *job)
{
    write_label(f, "overtaking");
    terminal_printf(f, PLAIN,
                    "while one waits, others enter at most %u time%s. To look for starvation, use "
                    "--entries unlimited",
                    job->search.overtaking, lmx_plural(job->search.overtaking));
    terminal_end(f);
}

static void report_text(const check_job *job, const char *subject)
{
    terminal f = {results(), job->output.width, job->output.coloured};
    write_label(&f, "checking");
    terminal_add(&f, PLAIN, subject);
    terminal_end(&f);
    write_rules(&f, job);
    write_effort(&f, job);
    terminal_end(&f);
    for (const question *q = questions; q < questions + LMX_LENGTH(questions); q++) {
        if (!applies(job, q))
            continue;
        outcome result = outcome_of(job, BROKEN(q->which));
        write_label(&f, q->name);
        terminal_add(&f,
                     result == HOLDS   ? GOOD
                     : result == FAILS ? BAD
                                       : PLAIN,
                     result == FAILS       ? "VIOLATED"
                     : result == NOT_FOUND ? "no failure found"
                                           : outcome_names[result]);
        if (q->which == PROPERTY_EXCLUSION && !scenario_family(&job->scenario)->exclusive &&
            result <= FAILS)
            terminal_add(&f, PLAIN,
                         result == HOLDS ? ": never two inside that conflict"
                                         : ": two that conflict can be inside at once");
        else if (result == HOLDS || result == FAILS)
            terminal_printf(&f, PLAIN, ": %s",
                            result == HOLDS ? in_own_words(job, q)->holds
                                            : in_own_words(job, q)->fails);
        terminal_end(&f);
    }
    if (knows_overtaking(job) && !job->search.broken)
        write_overtaking(&f, job);
    if (job->breaks_rules) {
        write_label(&f, "rules");
        terminal_add(&f, BAD, "VIOLATED");
        terminal_add(&f, PLAIN, ": a handler does what none may do");
        terminal_end(&f);
    }
    if (job->search.broken || job->breaks_rules)
        write_failure(&f, job);
    terminal_free(&f);
}

static void report_json(const check_job *job, const char *subject)
{
    const search *s = &job->search;
    lmx_text out = {0};
    lmx_text_printf(&out, "{\"event\":\"check\",\"result\":\"%s\"",
                    outcome_names[job->breaks_rules ? FAILS : outcome_of(job, ~0U)]);
    lmx_write_string(&out, "algorithm", subject);
    lmx_text_printf(&out,
                    ",\"processes\":%d,\"complete\":%s,\"states\":%zu,\"runs\":%zu,\"steps\":%zu,"
                    "\"bytes\":%zu,\"seconds\":%.3f",
                    job->model.size, s->complete ? "true" : "false", s->progress.states,
                    s->progress.runs, s->progress.steps, s->progress.memory, job->seconds);
    lmx_text_printf(&out, ",\"reduced\":%s", s->reduced ? "true" : "false");
    if (knows_overtaking(job))
        lmx_text_printf(&out, ",\"overtaking\":%u", s->overtaking);
    const char *opener = ",\"verdicts\":{";
    for (const question *q = questions; q < questions + LMX_LENGTH(questions); q++) {
        if (!applies(job, q))
            continue;
        lmx_text_printf(&out, "%s\"%s\":\"%s\"", opener, q->name,
                        outcome_names[outcome_of(job, BROKEN(q->which))]);
        opener = ",";
    }
    lmx_text_add(&out, "}");
    if (s->broken || job->breaks_rules) {
        lmx_text_printf(&out, ",\"failure\":{\"property\":\"%s\",\"steps\":%zu",
                        job->breaks_rules ? "rules"
                        : s->loop         ? "starvation"
                                          : property_names[s->gravest],
                        job->counterexample_steps);
        lmx_write_string(&out, "text", job->explanation.at);
        lmx_write_string(&out, "scenario", job->counterexample.at);
        lmx_text_add(&out, "}");
    }
    fprintf(results(), "%s}\n", out.at);
    lmx_text_free(&out);
}

void check_report(const check_job *job)
{
    lmx_text subject = {0};
    describe_subject(job, &subject);
    if (job->as_json)
        report_json(job, subject.at);
    else
        report_text(job, subject.at);
    lmx_text_free(&subject);
}
