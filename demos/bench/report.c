/* The table, and the CSV. */
#include "bench.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *key, *heading, *unit;
} columns[FIGURES] = {
    [UNCONTENDED] = {"uncontended_us", "alone", "us"},
    [REENTRY] = {"reentry_us", "re-entry", "us"},
    [HANDOFFS] = {"handoffs_per_s", "hand-offs", "a second"},
    [ENTRIES] = {"entries_per_s", "entries", "a second"},
    [RESPONSE_MEDIAN] = {"response_median_us", "response", "median us"},
    [RESPONSE_P99] = {"response_p99_us", "response", "99% us"},
    [FAIRNESS] = {"fairness", "fairness", ""},
    [MESSAGES] = {"messages_per_entry", "messages", "an entry"},
    [OFF_NODE] = {"cross_node_per_entry", "off node", "an entry"},
    [BUSY_HOLDER] = {"busy_holder_us", "from busy", "holder us"},
    [WAITING_CPU] = {"waiting_cpu_percent", "waiting", "CPU %"},
    [IDLE_CPU] = {"idle_cpu_percent", "idle", "CPU %"},
    [POLLING_ANSWER] = {"polling_rank_us", "others", "poll us"},
    [WAITING_ANSWER] = {"waiting_rank_us", "others", "wait us"},
    [WITHOUT_THREAD] = {"no_thread_us", "no", "thread us"},
    [BESIDE_THREAD] = {"busy_thread_us", "busy", "thread us"},
    [GUARDED_HANDOFFS] = {"guarded_handoffs_per_s", "guarded", "hand-offs"},
    [TABLE_UNIFORM] = {"table_uniform_per_s", "uniform", "keys/s"},
    [TABLE_SKEWED] = {"table_skewed_per_s", "skewed", "keys/s"},
    [CREATE_IN_LOOP] = {"create_loop_ms", "create in", "a loop ms"},
    [CREATE_AT_ONCE] = {"create_many_ms", "create", "many ms"},
    [MOSTLY_READS] = {"mostly_reads_per_s", "95% reads", "a second"},
    [REREAD_MESSAGES] = {"reread_messages", "re-read", "messages"},
    [ROOM_MESSAGES] = {"room_messages", "room", "messages"},
    [POOL_MESSAGES] = {"pool_messages", "pool", "messages"},
    [AFTER_KILL] = {"after_kill_ms", "after a", "kill ms"},
    [TASKS] = {"counter_per_s", "counter", "tasks/s"},
    [RANDOM_KEYS] = {"random_keys_per_s", "random", "keys/s"},
    [OVERLAPPING_RANGES] = {"overlapping_ranges_per_s", "overlap.", "ranges/s"},
    [LARGE_HANDOFF] = {"large_handoff_ms", "128 MB", "ms"},
    [ONE_WAY] = {"one_way_us"},
    [RING_HOP] = {"ring_hop_us"},
    [RECEIVE_CPU] = {"receive_cpu_percent"},
};

static double median_of(results *found, figure which)
{
    return quantile(found->values[which], (size_t)found->counts[which], 0.5);
}

static void print_quoted(const char *text)
{
    bool quoted = strpbrk(text, ",\"");
    fputs(quoted ? "\"" : "", stdout);
    for (; *text; text++)
        printf(*text == '"' ? "\"%c" : "%c", *text);
    fputs(quoted ? "\"" : "", stdout);
}

/* With no contender, the keys. */
static void print_cells(bench *b, contender *c, figure first, figure past)
{
    for (figure which = first; which < past; which++) {
        results *found = c && which < ONE_WAY ? &c->found : &b->limit;
        if (c)
            printf(found->counts[which] ? ",%.6g" : ",", median_of(found, which));
        else
            printf(",%s", columns[which].key);
    }
}

/* Scripts count columns, so a new one goes at the end. */
static void print_figures(bench *b, contender *c)
{
    print_cells(b, c, UNCONTENDED, POLLING_ANSWER);
    print_cells(b, c, ONE_WAY, FIGURES);
    putchar(',');
    print_quoted(c ? c->theory : "theory");
    print_cells(b, c, POLLING_ANSWER, ONE_WAY);
    putchar('\n');
}

static void print_csv(bench *b)
{
    printf("lock,progress,ranks,nodes,section_us,think_us,overlaps");
    print_figures(b, NULL);
    for (contender *c = b->contenders; c < b->contenders + b->count; c++) {
        print_quoted(c->name);
        printf(",%s,%d,%d,%s%g,%s%g,%ld", c->progress, size, node_count,
               b->section.exponential ? "exp:" : "", 1e6 * b->section.mean,
               b->think.exponential ? "exp:" : "", 1e6 * b->think.mean, c->found.overlaps);
        print_figures(b, c);
    }
}

static bool is_shown(const bench *b, figure which)
{
    bool measured = false;
    for (int i = 0; i < b->count; i++)
        measured |= b->contenders[i].found.counts[which] > 0;
    return measured && (which != OFF_NODE || node_count > 1);
}

static void print_table(bench *b, figure first, figure past)
{
    int width = 0, shown = 0;
    for (int i = 0; i < b->count; i++)
        width =
            (int)strlen(b->contenders[i].name) > width ? (int)strlen(b->contenders[i].name) : width;
    for (figure which = first; which < past; which++)
        shown += is_shown(b, which);
    for (int line = 0; shown && line < 2; line++) {
        printf("\n%*s", width + 7, "");
        for (figure which = first; which < past; which++)
            if (is_shown(b, which))
                printf("%10s", line ? columns[which].unit : columns[which].heading);
    }
    for (contender *c = b->contenders; shown && c < b->contenders + b->count; c++) {
        printf("\n%-*s %-6s", width, c->name, c->progress);
        for (figure which = first; which < past; which++) {
            double value = median_of(&c->found, which);
            if (is_shown(b, which))
                printf(!c->found.counts[which] ? "         -"
                       : value < 100           ? "%10.2f"
                                               : "%10.0f",
                       value);
        }
        if (first == MESSAGES && c->found.counts[MESSAGES])
            printf("  theory: %s", c->theory);
    }
    fputs(shown ? "\n" : "", stdout);
}

void report(bench *b)
{
    if (b->csv) {
        print_csv(b);
        return;
    }
    printf("%d ranks on %d node%s; section %g us, think time %g us; medians of %d rounds\n", size,
           node_count, node_count == 1 ? "" : "s", 1e6 * b->section.mean, 1e6 * b->think.mean,
           b->rounds);
    printf("The limit: %.2f us one way, %.2f us a hop round all ranks.",
           median_of(&b->limit, ONE_WAY), median_of(&b->limit, RING_HOP));
    printf(b->measures & CPU ? " Waiting in MPI_Recv takes %.0f%% of a core.\n" : "\n",
           median_of(&b->limit, RECEIVE_CPU));
    print_table(b, UNCONTENDED, MESSAGES);
    print_table(b, MESSAGES, POLLING_ANSWER);
    print_table(b, POLLING_ANSWER, GUARDED_HANDOFFS);
    print_table(b, GUARDED_HANDOFFS, ONE_WAY);
}
