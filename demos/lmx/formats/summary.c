#include "formats/summary.h"

#include "render/lock_costs.h"
#include "render/result.h"
#include "report/write.h"

enum { LABEL_WIDTH = 13, MOST_ENTRIES_NAMED = 60, MOST_LOCKS_DETAILED = 12 };

void write_label(terminal *f, const char *label)
{
    terminal_add(f, BOLD, label);
    terminal_pad_to(f, f->column < LABEL_WIDTH ? LABEL_WIDTH : f->column + 1);
    terminal_hang(f);
}

static void write_order(terminal *f, const lmx_run *run, const lock_verdict *lock)
{
    write_label(f, "order");
    for (size_t i = 0; i < lock->order.count && i < MOST_ENTRIES_NAMED; i++)
        terminal_printf(f, PLAIN, "%s ", run->names[lock->order.at[i]]);
    if (lock->order.count > MOST_ENTRIES_NAMED)
        terminal_printf(f, PLAIN, "and %zu more", lock->order.count - MOST_ENTRIES_NAMED);
    terminal_add(f, PLAIN, lock->order.count ? "" : "nobody entered");
    terminal_end(f);
}

static void write_outcome(terminal *f, const lmx_run *run, const lmx_lock_info *info,
                          const lock_verdict *lock)
{
    lmx_text words = {0};
    result_tell(&words, run, info, lock);
    write_label(f, "outcome");
    terminal_add(f, PLAIN, words.at);
    terminal_end(f);
    lmx_text_free(&words);
}

static void write_count(terminal *f, size_t count, size_t entries)
{
    terminal_printf(f, PLAIN, "%zu", count);
    if (entries)
        terminal_printf(f, PLAIN,
                        count < 1000 * entries ? ", or %.4g an entry" : ", or %.0f an entry",
                        (double)(size_t)(100.0 * (double)count / (double)entries + 0.5) / 100);
}

static void write_types(terminal *f, const lmx_lock_info *info, const lock_verdict *lock,
                        bool setting_up)
{
    for (int type = 0; type < info->type_count; type++) {
        if (!lock->by_type[type] || info->types[type].sets_up != setting_up)
            continue;
        terminal_pad_to(f, 2);
        write_label(f, info->types[type].name);
        write_count(f, lock->by_type[type], setting_up ? 0 : lock->entries);
        if (info->types[type].theory)
            terminal_printf(f, FAINT, " (theory: %s)", info->types[type].theory);
        terminal_end(f);
    }
}

static void write_messages(terminal *f, const lmx_lock_info *info, const lock_verdict *lock)
{
    write_label(f, "messages");
    write_count(f, lock->messages - lock->setup_messages, lock->entries);
    if (info->theory && info->cost.least == info->cost.most)
        terminal_printf(f, PLAIN, " (theory: %s = %g)", info->theory, info->cost.most);
    else if (info->theory && info->cost.least > 0)
        terminal_printf(f, PLAIN, " (theory: %s, here %g to %g)", info->theory, info->cost.least,
                        info->cost.most);
    else if (info->theory)
        terminal_printf(f, PLAIN, " (theory: %s)", info->theory);
    terminal_end(f);
    write_types(f, info, lock, false);
    if (!lock->setup_messages)
        return;
    write_label(f, "set-up");
    terminal_printf(f, PLAIN, "%zu more, sent only once", lock->setup_messages);
    terminal_end(f);
    write_types(f, info, lock, true);
}

static void write_ranks(terminal *f, const lmx_run *run, const lock_verdict *lock)
{
    write_label(f, "ranks");
    for (int rank = 0; rank < run->size; rank++) {
        const rank_service *service = &lock->ranks[rank];
        terminal_printf(f, PLAIN, "%s%s: %zu entr%s, longest %s %.3f s%s", rank ? "\n" : "",
                        run->names[rank], service->entries, service->entries == 1 ? "y" : "ies",
                        lock->waits_known ? "wait" : "time outside", service->longest_wait,
                        service->unfinished ? ", until the end" : "");
    }
    terminal_end(f);
}

static void write_finding(terminal *f, property which, const finding *found)
{
    write_label(f, property_names[which]);
    if (found->verdict != VIOLATED)
        terminal_add(f, found->verdict == HELD ? GOOD : BOLD, verdict_names[found->verdict]);
    else
        terminal_add(f, found->optional ? PLAIN : BAD,
                     found->optional ? "not promised" : "VIOLATED");
    terminal_printf(f, PLAIN, ": %s", found->text);
    terminal_end(f);
}

static bool has_failure(const lock_verdict *lock)
{
    for (int which = 0; which < PROPERTY_COUNT; which++)
        if (finding_is_failure(&lock->findings[which]))
            return true;
    return false;
}

static void write_lock(terminal *f, const lmx_run *run, const lmx_lock_info *info,
                       const lock_verdict *lock)
{
    f->lock = info;
    terminal_end(f);
    if (run->locks.count > 1) {
        lmx_text name = {0};
        run_name_lock(&name, run, info);
        terminal_printf(f, BOLD, "[%s]", name.at);
        terminal_printf(f, PLAIN, " %s, %d rank%s", info->algorithm, info->members.count,
                        lmx_plural((size_t)info->members.count));
        terminal_end(f);
        lmx_text_free(&name);
    }
    if (lmx_families[lmx_family_named(info->family)].is_lock)
        write_order(f, run, lock);
    if (lock->standings)
        write_outcome(f, run, info, lock);
    if (info->type_count || !info->recorded)
        write_messages(f, info, lock);
    if (lock->ranks)
        write_ranks(f, run, lock);
    for (int which = 0; which < PROPERTY_COUNT; which++)
        if (lock->findings[which].verdict != NOT_JUDGED)
            write_finding(f, (property)which, &lock->findings[which]);
}

static void write_expectations(terminal *f, const run_verdict *verdict)
{
    static const char *const labels[] = {"as expected", "NOT MET", "skipped"};
    for (int result = 0; result < LMX_LENGTH(labels); result++) {
        int count = 0;
        for (size_t i = 0; i < verdict->expectations.count; i++) {
            const judged_expectation *e = &verdict->expectations.at[i];
            if ((int)e->result != result)
                continue;
            if (!count++)
                write_label(f, labels[result]);
            else
                terminal_add(f, PLAIN, e->found ? "\n" : " · ");
            if (e->found)
                terminal_printf(f, BAD, "line %d expects %s, but %s", e->line, e->text, e->found);
            else
                terminal_add(f, PLAIN, e->text);
        }
        if (count)
            terminal_end(f);
    }
}

/* A lock of the rules whose resources have all its sections. */
static bool is_only_a_name(const lmx_run *run, size_t index)
{
    const lmx_lock_info *lock = &run->locks.at[index];
    return lock->recorded && *lock->name && lmx_family_named(lock->family) == LMX_CLOCKS;
}

static void write_costs(terminal *f, const lmx_run *run)
{
    lmx_report report = {0};
    table t = {0};
    const char *caveat = lock_costs_find(run, &report, NULL);
    if (report.count) {
        terminal_end(f);
        lmx_report_tabulate(&report, MOST_LOCKS_DETAILED, &t);
        lmx_table_write_text(&t, f->out);
    }
    if (report.count > MOST_LOCKS_DETAILED) {
        terminal_printf(f, PLAIN, "and %zu more, which --report shows",
                        report.count - MOST_LOCKS_DETAILED);
        terminal_end(f);
    }
    if (caveat) {
        terminal_add(f, PLAIN, caveat);
        terminal_end(f);
    }
    lmx_table_free(&t);
    lmx_report_free(&report);
}

void write_summary(terminal *f, const lmx_run *run, const run_verdict *verdict)
{
    size_t left_out = 0, detailed = 0, hidden_failures = 0;
    for (size_t i = 0; i < run->locks.count; i++) {
        if (is_only_a_name(run, i))
            continue;
        if (run->locks.at[i].hidden)
            hidden_failures += has_failure(&verdict->locks[i]);
        else if (detailed++ < MOST_LOCKS_DETAILED || has_failure(&verdict->locks[i]))
            write_lock(f, run, &run->locks.at[i], &verdict->locks[i]);
        else
            left_out++;
    }
    if (left_out) {
        terminal_printf(
            f, PLAIN,
            "\nNothing failed for the other %zu lock%s; --format jsonl has their figures.",
            left_out, lmx_plural(left_out));
        terminal_end(f);
    }
    if (hidden_failures) {
        terminal_printf(f, BAD, "\n%zu other lock%s failed; leave out --lock to see how.",
                        hidden_failures, lmx_plural(hidden_failures));
        terminal_end(f);
    }
    write_costs(f, run);
    if (run->warning) {
        terminal_end(f);
        write_label(f, "warning");
        terminal_add(f, PLAIN, run->warning);
        terminal_end(f);
    }
    if (verdict->doubt && !run->failure) {
        terminal_end(f);
        write_label(f, verdict_has_failure(verdict) ? "also" : "INCOMPLETE");
        terminal_add(f, PLAIN, verdict->doubt);
        terminal_end(f);
    } else if (run->interrupted && !run->is_stuck && !run->failure) {
        terminal_end(f);
        write_label(f, "interrupted");
        terminal_add(f, PLAIN,
                     "the trace ends before the program did, and is judged as far as it goes");
        terminal_end(f);
    }
    write_expectations(f, verdict);
}
