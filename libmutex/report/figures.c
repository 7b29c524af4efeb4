#include "report/figures.h"

#include <stddef.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void lmx_figures_add(lmx_figures *f, lmx_member member)
{
    f->entries += member.entries;
    f->waiting += member.waiting;
    f->holding += member.holding;
    if (f->locks > 1 && (member.entries || member.waiting))
        LMX_PUSH(f->members, member);
}

static int64_t middle_of(int bucket)
{
    int shift = bucket >> LMX_BUCKET_BITS ? (bucket >> LMX_BUCKET_BITS) - 1 : 0;
    return ((int64_t)(bucket - (shift << LMX_BUCKET_BITS)) << shift) + ((int64_t)1 << shift) / 2;
}

int64_t lmx_figures_p99(const lmx_figures *f)
{
    int64_t longer = f->entries / 100;
    for (int bucket = LMX_BUCKETS; bucket-- > 0;)
        if ((longer -= f->waits[bucket]) < 0)
            return middle_of(bucket) < f->longest_wait ? middle_of(bucket) : f->longest_wait;
    return 0;
}

/* ---- Merging and ranking ---- */

static void free_figures(lmx_figures *f)
{
    lmx_text_free(&f->site);
    free(f->members.at);
}

static void absorb(lmx_figures *f, lmx_figures *part)
{
    if (part->entries && (!f->entries || part->longest_hold > f->longest_hold)) {
        f->longest_hold = part->longest_hold;
        f->holder = part->holder;
        lmx_text_clear(&f->site);
        lmx_text_add(&f->site, lmx_text_string(&part->site));
    }
    if (part->longest_wait > f->longest_wait)
        f->longest_wait = part->longest_wait;
    f->entries += part->entries;
    f->waited += part->waited;
    f->waiting += part->waiting;
    f->holding += part->holding;
    for (int bucket = 0; bucket < LMX_BUCKETS; bucket++)
        f->waits[bucket] += part->waits[bucket];
    for (size_t i = 0; i < part->members.count; i++)
        LMX_PUSH(f->members, part->members.at[i]);
    free_figures(part);
}

static int by_index(const void *a, const void *b)
{
    return ORDER(((const lmx_member *)a)->index, ((const lmx_member *)b)->index);
}

static int hottest_first(const void *a, const void *b)
{
    const lmx_member *first = a, *second = b;
    return first->waiting != second->waiting   ? ORDER(second->waiting, first->waiting)
           : first->holding != second->holding ? ORDER(second->holding, first->holding)
                                               : by_index(a, b);
}

static void settle_members(lmx_figures *f)
{
    if (!f->members.count)
        return;
    lmx_member *last = f->members.at, *end = last + f->members.count;
    qsort(last, f->members.count, sizeof *last, by_index);
    for (const lmx_member *next = last + 1; next < end; next++) {
        if (next->index != last->index) {
            *++last = *next;
            continue;
        }
        last->entries += next->entries;
        last->waiting += next->waiting;
        last->holding += next->holding;
    }
    f->members.count = (size_t)(last + 1 - f->members.at);
    qsort(f->members.at, f->members.count, sizeof *last, hottest_first);
}

/* The parts of a row stay in their order. */
static int by_id(const void *a, const void *b)
{
    const lmx_figures *first = *(lmx_figures *const *)a, *second = *(lmx_figures *const *)b;
    return first->id != second->id ? ORDER(first->id, second->id) : ORDER(first, second);
}

static int costliest_first(const void *a, const void *b)
{
    const lmx_figures *first = a, *second = b;
    return hottest_first(&(lmx_member){first->id, 0, first->waiting, first->holding},
                         &(lmx_member){second->id, 0, second->waiting, second->holding});
}

void lmx_report_settle(lmx_report *report)
{
    lmx_report rows = {0};
    lmx_figures **parts = lmx_allocate(report->count, sizeof(lmx_figures *));
    for (size_t i = 0; i < report->count; i++)
        parts[i] = &report->at[i];
    qsort(parts, report->count, sizeof(lmx_figures *), by_id);
    for (size_t i = 0; i < report->count; i++) {
        if (rows.count && rows.at[rows.count - 1].id == parts[i]->id)
            absorb(&rows.at[rows.count - 1], parts[i]);
        else
            LMX_PUSH(rows, *parts[i]);
    }
    for (size_t i = 0; i < rows.count; i++)
        settle_members(&rows.at[i]);
    if (rows.count)
        qsort(rows.at, rows.count, sizeof *rows.at, costliest_first);
    free(parts);
    free(report->at);
    *report = rows;
}

/* ---- As bytes ---- */

#define FIXED_BYTES offsetof(lmx_figures, site)

void lmx_report_pack(const lmx_report *report, lmx_text *bytes)
{
    for (size_t i = 0; i < report->count; i++) {
        const lmx_figures *f = &report->at[i];
        size_t counts[] = {f->site.count, f->members.count};
        lmx_text_add_bytes(bytes, f, FIXED_BYTES);
        lmx_text_add_bytes(bytes, counts, sizeof counts);
        lmx_text_add_bytes(bytes, lmx_text_string(&f->site), f->site.count);
        if (f->members.count)
            lmx_text_add_bytes(bytes, f->members.at, f->members.count * sizeof(lmx_member));
    }
}

bool lmx_report_unpack(lmx_report *report, const char *bytes, size_t count)
{
    size_t counts[2], at = 0;
    while (count - at >= FIXED_BYTES + sizeof counts) {
        lmx_figures f = {0};
        memcpy(&f, bytes + at, FIXED_BYTES);
        memcpy(counts, bytes + at + FIXED_BYTES, sizeof counts);
        at += FIXED_BYTES + sizeof counts;
        if (counts[0] > count - at || counts[1] > (count - at - counts[0]) / sizeof(lmx_member))
            return false;
        f.name[sizeof f.name - 1] = f.kind[sizeof f.kind - 1] = '\0';
        lmx_text_add_bytes(&f.site, bytes + at, counts[0]);
        for (at += counts[0]; counts[1]--; at += sizeof(lmx_member)) {
            lmx_member member;
            memcpy(&member, bytes + at, sizeof member);
            LMX_PUSH(f.members, member);
        }
        LMX_PUSH(*report, f);
    }
    return at == count;
}

void lmx_report_free(lmx_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        free_figures(&report->at[i]);
    free(report->at);
    *report = (lmx_report){0};
}
