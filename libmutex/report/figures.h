/* What each lock has cost, whether a running job has counted it or a trace tells it. Times are in
 * nanoseconds. */
#ifndef LMX_REPORT_FIGURES_H
#define LMX_REPORT_FIGURES_H

#include "base/text.h"

/* Waits are counted in 8 buckets for each power of two, up to three days. */
enum { LMX_BUCKET_BITS = 3, LMX_BUCKETS = 46 << LMX_BUCKET_BITS, LMX_HOTTEST = 3 };

typedef struct {
    int64_t index, entries, waiting, holding;
} lmx_member;

/* A lock, or an array of them. Starts as zeros. */
typedef struct {
    int64_t id; /* of its first lock, and the same on every rank */
    char name[128], kind[16];
    int64_t locks, ranks;
    int64_t entries, waited; /* the second counts the entries that had to wait */
    int64_t waiting, longest_wait, holding, longest_hold;
    int64_t holder;             /* the rank of the longest hold */
    int64_t waits[LMX_BUCKETS]; /* of the entries that had to wait */
    lmx_text site;              /* of the longest hold */
    LMX_ARRAY(lmx_member) members;
} lmx_figures;

typedef LMX_ARRAY(lmx_figures) lmx_report;

static inline void lmx_figures_count_wait(lmx_figures *f, int64_t wait)
{
    uint64_t time = wait > 0 ? (uint64_t)wait : 0;
    int shift = 63 - __builtin_clzll(time | 1U << LMX_BUCKET_BITS) - LMX_BUCKET_BITS;
    int bucket = (shift << LMX_BUCKET_BITS) + (int)(time >> shift);
    f->waits[bucket < LMX_BUCKETS ? bucket : LMX_BUCKETS - 1]++;
    f->waited++;
}

/* Adds to the totals, and lists the member if this is an array. */
void lmx_figures_add(lmx_figures *f, lmx_member member);
/* The wait that 99% of the entries did not exceed, give or take a sixteenth. */
int64_t lmx_figures_p99(const lmx_figures *f);

/* Leaves one row for each id and one member for each index, both with the costliest first. A row
 * has the name that its first part had. */
void lmx_report_settle(lmx_report *report);

/* As bytes, for another rank. The second adds rows, and returns false if the bytes are cut short.
 */
void lmx_report_pack(const lmx_report *report, lmx_text *bytes);
bool lmx_report_unpack(lmx_report *report, const char *bytes, size_t count);

void lmx_report_free(lmx_report *report);

#endif
