#include "report/write.h"

#include "base/error.h"

#include <string.h>

typedef struct {
    char text[32];
} number;

/* None of these uses %f, which follows the locale of the program. */
static number seconds(int64_t time)
{
    number n;
    long long whole = time > 0 ? time : 0;
    snprintf(n.text, sizeof n.text, "%lld.%09lld", whole / 1000000000, whole % 1000000000);
    return n;
}

static number share(const lmx_figures *f, int scale, int digits)
{
    number n;
    long long unit = 1;
    for (int i = 0; i < digits; i++)
        unit *= 10;
    double part = f->entries ? (double)f->waited / (double)f->entries : 0;
    long long rounded = (long long)(part * scale * (double)unit + 0.5);
    snprintf(n.text, sizeof n.text, "%lld.%0*lld", rounded / unit, digits, rounded % unit);
    return n;
}

static number duration(int64_t time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    number n;
    long long tenths = time > 0 ? time * 10 : 0;
    int unit = 0;
    for (; tenths >= 10000 && unit + 1 < LMX_LENGTH(units); unit++)
        tenths = (tenths + 500) / 1000;
    if (!tenths)
        return (number){"0"};
    if (tenths >= 1000 || !unit)
        snprintf(n.text, sizeof n.text, "%lld %s", (tenths + 5) / 10, units[unit]);
    else
        snprintf(n.text, sizeof n.text, "%lld.%lld %s", tenths / 10, tenths % 10, units[unit]);
    return n;
}

static size_t hottest_count(const lmx_figures *f)
{
    return f->members.count < LMX_HOTTEST ? f->members.count : LMX_HOTTEST;
}

static void add_row(table *t, const char *const *cells)
{
    for (; *cells; cells++)
        lmx_table_add(t, "%s", *cells);
    lmx_table_end_row(t);
}

static void add_hottest(table *t, const lmx_figures *f, number (*tell)(int64_t))
{
    lmx_text list = {0};
    for (size_t i = 0; i < hottest_count(f); i++) {
        lmx_text_separate(&list, ", ");
        lmx_text_printf(&list, "[%lld] %s", (long long)f->members.at[i].index,
                        tell(f->members.at[i].waiting).text);
    }
    lmx_table_add(t, "%s", lmx_text_string(&list));
    lmx_text_free(&list);
}

void lmx_report_tabulate(const lmx_report *report, size_t most, table *t)
{
    bool has_members = false;
    most = most < report->count ? most : report->count;
    for (size_t i = 0; i < most; i++)
        has_members |= report->at[i].members.count > 0;
    add_row(t, (const char *[]){"lock", "ranks", "entries", "waited %", "total wait", "p99 wait",
                                "max wait", "held", "longest hold", has_members ? "hottest" : NULL,
                                NULL});
    for (size_t i = 0; i < most; i++) {
        const lmx_figures *f = &report->at[i];
        if (f->locks > 1)
            lmx_table_add(t, "%s (%lld locks)", f->name, (long long)f->locks);
        else
            lmx_table_add(t, "%s", f->name);
        lmx_table_add(t, "%lld", (long long)f->ranks);
        lmx_table_add(t, "%lld", (long long)f->entries);
        lmx_table_add(t, "%s", share(f, 100, 1).text);
        int64_t times[] = {f->waiting, lmx_figures_p99(f), f->longest_wait, f->holding};
        for (int which = 0; which < LMX_LENGTH(times); which++)
            lmx_table_add(t, "%s", duration(times[which]).text);
        if (f->entries)
            lmx_table_add(t, "%s by rank %lld%s%s", duration(f->longest_hold).text,
                          (long long)f->holder, f->site.count ? " at " : "",
                          lmx_text_string(&f->site));
        if (f->members.count)
            add_hottest(t, f, duration);
        lmx_table_end_row(t);
    }
}

static void tabulate_for_csv(const lmx_report *report, table *t)
{
    add_row(t, (const char *[]){"lock", "kind", "locks", "ranks", "entries", "waited",
                                "waited_share", "total_wait", "p99_wait", "longest_wait", "held",
                                "longest_hold", "holder", "site", "hottest", NULL});
    for (size_t i = 0; i < report->count; i++) {
        const lmx_figures *f = &report->at[i];
        int64_t counts[] = {f->locks, f->ranks, f->entries, f->waited},
                times[] = {f->waiting, lmx_figures_p99(f), f->longest_wait, f->holding,
                           f->longest_hold};
        lmx_table_add(t, "%s", f->name);
        lmx_table_add(t, "%s", f->kind);
        for (int which = 0; which < LMX_LENGTH(counts); which++)
            lmx_table_add(t, "%lld", (long long)counts[which]);
        lmx_table_add(t, "%s", share(f, 1, 6).text);
        for (int which = 0; which < LMX_LENGTH(times); which++)
            lmx_table_add(t, "%s", seconds(times[which]).text);
        if (f->entries) {
            lmx_table_add(t, "%lld", (long long)f->holder);
            lmx_table_add(t, "%s", lmx_text_string(&f->site));
            add_hottest(t, f, seconds);
        }
        lmx_table_end_row(t);
    }
}

static void add_json(lmx_text *out, const lmx_figures *f)
{
    lmx_text_add(out, "{\"lock\":");
    lmx_text_add_json(out, f->name);
    lmx_text_add(out, ",\"kind\":");
    lmx_text_add_json(out, f->kind);
    lmx_text_printf(out, ",\"locks\":%lld,\"ranks\":%lld,\"entries\":%lld,\"waited\":%lld",
                    (long long)f->locks, (long long)f->ranks, (long long)f->entries,
                    (long long)f->waited);
    lmx_text_printf(out, ",\"waited_share\":%s,\"total_wait\":%s,\"p99_wait\":%s",
                    share(f, 1, 6).text, seconds(f->waiting).text,
                    seconds(lmx_figures_p99(f)).text);
    lmx_text_printf(out, ",\"longest_wait\":%s,\"held\":%s,\"longest_hold\":%s",
                    seconds(f->longest_wait).text, seconds(f->holding).text,
                    seconds(f->longest_hold).text);
    lmx_text_printf(out, f->entries ? ",\"holder\":%lld" : ",\"holder\":null",
                    (long long)f->holder);
    lmx_text_add(out, f->site.count ? ",\"site\":" : ",\"site\":null");
    if (f->site.count)
        lmx_text_add_json(out, f->site.at);
    lmx_text_add(out, ",\"hottest\":[");
    for (size_t i = 0; i < hottest_count(f); i++) {
        const lmx_member *m = &f->members.at[i];
        lmx_text_printf(out, "%s{\"index\":%lld,\"entries\":%lld,\"total_wait\":%s,\"held\":%s}",
                        i ? "," : "", (long long)m->index, (long long)m->entries,
                        seconds(m->waiting).text, seconds(m->holding).text);
    }
    lmx_text_add(out, "]}");
}

static void write_json(const lmx_report *report, FILE *out)
{
    lmx_text row = {0};
    fputs("{\"locks\":[", out);
    for (size_t i = 0; i < report->count; i++) {
        add_json(&row, &report->at[i]);
        fprintf(out, "%s\n%s", i ? "," : "", row.at);
        lmx_text_clear(&row);
    }
    fputs("\n]}\n", out);
    lmx_text_free(&row);
}

void lmx_report_write(const lmx_report *report, const char *path, FILE *out)
{
    enum { CSV, JSON };
    const char *ending = strrchr(path, '.');
    int format = lmx_choice_index(ending ? ending : "", (const char *[]){".csv", ".json", NULL});
    table t = {0};
    if (format == JSON) {
        write_json(report, out);
    } else if (format == CSV) {
        tabulate_for_csv(report, &t);
        lmx_table_write_csv(&t, out);
    } else {
        lmx_report_tabulate(report, report->count, &t);
        lmx_table_write_text(&t, out);
    }
    lmx_table_free(&t);
}
