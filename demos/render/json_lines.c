#include "render/json_lines.h"

#include "render/result.h"

static const char *flag(bool value)
{
    return value ? "true" : "false";
}

static void add_waits(lmx_text *out, const finding *f)
{
    for (size_t i = 0; i < f->waits.count; i++) {
        const blocked_wait *wait = &f->waits.at[i];
        lmx_text_printf(out, "%s{\"rank\":%d", i ? "," : ",\"waits\":[", wait->rank);
        if (wait->on != LMX_NOBODY)
            lmx_text_printf(out, ",\"on\":%d", wait->on);
        lmx_write_string(out, "for", wait->what);
        lmx_text_printf(out, "%s}%s", wait->is_inferred ? ",\"inferred\":true" : "",
                        i + 1 == f->waits.count ? "]" : "");
    }
}

static void add_lock(lmx_text *out, const lmx_run *run, const lmx_lock_info *info,
                     const lock_verdict *lock)
{
    int size = run->size;
    lmx_text_printf(out, "{\"lock\":%lld,\"messages\":%zu", (long long)info->id, lock->messages);
    lmx_write_ranks(out, "order", (lmx_group){(int)lock->order.count, lock->order.at});
    lmx_text words = {0};
    result_tell(&words, run, info, lock);
    lmx_write_string(out, "outcome", words.at);
    lmx_text_free(&words);
    for (int rank = 0; lock->standings && rank < size; rank++)
        lmx_text_printf(out, "%s%s%s", rank ? "," : ",\"decisions\":[",
                        lock->standings[rank].count
                            ? run->log.events.at[lock->standings[rank].event].value
                            : "null",
                        rank + 1 == size ? "]" : "");
    for (int rank = 0; lock->ranks && rank < size; rank++) {
        lmx_text_printf(out, "%s{\"entries\":%zu", rank ? "," : ",\"ranks\":[",
                        lock->ranks[rank].entries);
        lmx_write_decimal(out, "longest_wait", lock->ranks[rank].longest_wait);
        lmx_text_add(out, rank + 1 == size ? "}]" : "}");
    }
    lmx_text_add(out, ",\"by_type\":{");
    for (int type = 0; type < info->type_count; type++) {
        lmx_text_add(out, type ? "," : "");
        lmx_text_add_json(out, info->types[type].name);
        lmx_text_printf(out, ":%zu", lock->by_type[type]);
    }
    lmx_text_add(out, "},\"findings\":[");
    for (int which = 0, count = 0; which < PROPERTY_COUNT; which++) {
        const finding *f = &lock->findings[which];
        if (!f->verdict)
            continue;
        lmx_text_printf(out, "%s{\"property\":\"%s\",\"held\":%s,\"promised\":%s,\"failure\":%s",
                        count++ ? "," : "", property_names[which], flag(f->verdict == HELD),
                        flag(!f->optional), flag(finding_is_failure(f)));
        lmx_write_string(out, "verdict", verdict_names[f->verdict]);
        lmx_write_ranks(out, "witnesses", f->witnesses);
        if (f->cycle.count)
            lmx_write_ranks(out, "cycle", f->cycle);
        add_waits(out, f);
        lmx_text_add(out, f->untested ? ",\"untested\":true" : "");
        lmx_write_string(out, "text", f->text);
        lmx_text_add(out, "}");
    }
    lmx_text_add(out, "]}");
}

/* False if any lock violates it. True if it has held for all that had something to check. */
static void add_verdicts(lmx_text *out, const run_verdict *verdict)
{
    lmx_text_add(out, ",\"verdicts\":{");
    for (int which = 0, count = 0; which < PROPERTY_COUNT; which++) {
        bool seen[INCOMPLETE + 1] = {0}, is_open = false;
        for (size_t i = 0; i < verdict->lock_count; i++) {
            const finding *f = &verdict->locks[i].findings[which];
            seen[f->verdict] = true;
            is_open |= f->verdict == INCOMPLETE && !f->untested;
        }
        if (seen[HELD] || seen[VIOLATED] || seen[INCOMPLETE])
            lmx_text_printf(out, "%s\"%s\":%s", count++ ? "," : "", property_names[which],
                            seen[VIOLATED]           ? "false"
                            : seen[HELD] && !is_open ? "true"
                                                     : "null");
    }
    lmx_text_add(out, "}");
}

void json_lines_add_summary(lmx_text *out, const lmx_run *run, const run_verdict *verdict)
{
    static const char *const results[] = {"met", "failed", "skipped"};
    size_t entries = 0, messages = 0;
    for (size_t i = 0; i < verdict->lock_count; i++) {
        entries += verdict->locks[i].order.count;
        messages += verdict->locks[i].messages;
    }
    lmx_text_printf(out, "{\"event\":\"summary\",\"ok\":%s,\"entries\":%zu,\"messages\":%zu",
                    flag(verdict_is_success(verdict)), entries, messages);
    add_verdicts(out, verdict);
    lmx_text_printf(out, ",\"interrupted\":%s", flag(run->interrupted));
    lmx_text_add(out, run->cut ? ",\"cut\":true" : "");
    lmx_write_string(out, "doubt", verdict->doubt);
    lmx_text_add(out, ",\"locks\":[");
    for (size_t i = 0; i < verdict->lock_count; i++) {
        lmx_text_add(out, i ? "," : "");
        add_lock(out, run, &run->locks.at[i], &verdict->locks[i]);
    }
    lmx_text_add(out, "],\"expectations\":[");
    for (size_t i = 0; i < verdict->expectations.count; i++) {
        const judged_expectation *e = &verdict->expectations.at[i];
        lmx_text_printf(out, "%s{\"line\":%d,\"result\":\"%s\"", i ? "," : "", e->line,
                        results[e->result]);
        lmx_write_string(out, "text", e->text);
        lmx_write_string(out, "found", e->found);
        lmx_text_add(out, "}");
    }
    lmx_text_add(out, "]}\n");
}

void json_lines_write(FILE *out, const lmx_run *run, const run_verdict *verdict)
{
    lmx_text line = {0};
    run_write_begin(run, &line);
    for (size_t i = 0; i < run->log.events.count; i++) {
        if (run->log.events.at[i].hidden)
            continue;
        fputs(line.at, out);
        lmx_text_clear(&line);
        lmx_write_event(&line, &run->log.events.at[i]);
    }
    if (verdict)
        json_lines_add_summary(&line, run, verdict);
    else
        lmx_text_printf(&line, "{\"event\":\"end\",\"interrupted\":%s,\"cut\":%s}\n",
                        flag(run->interrupted), flag(run->cut));
    fputs(line.at, out);
    lmx_text_free(&line);
}
