/* The conditions on every kind of quorum, for N up to 300. */
#include "layout/quorums.h"
#include "check.h"
#include "layout/generate.h"

static lmx_quorum_report examine(int kind, int size)
{
    lmx_layout layout;
    lmx_error error;
    lmx_layout_open(&layout, size, LMX_QUORUMS);
    CHECK(lmx_layout_generate(&layout, kind, 0, &error), "%s", error.text);
    lmx_quorum_report report = lmx_quorums_examine(&layout);
    CHECK(report.apart.a == LMX_NOBODY && report.outsider == LMX_NOBODY, "%s, N=%d",
          lmx_quorum_names[kind], size);
    lmx_layout_free(&layout);
    return report;
}

static void notices_broken_quorums(void)
{
    lmx_layout layout;
    lmx_layout_open(&layout, 3, LMX_QUORUMS);
    lmx_layout_link(&layout, 0, (int[]){0, 1}, 2);
    lmx_layout_link(&layout, 1, (int[]){0, 2}, 2);
    lmx_layout_link(&layout, 2, (int[]){2}, 1);
    lmx_quorum_report report = lmx_quorums_examine(&layout);
    CHECK(report.apart.a == 0 && report.apart.b == 2 && report.outsider == 1, "missed");
    lmx_layout_free(&layout);
}

/* Whichever have failed, any two of the quorums that are left still meet. */
static void substitutes_meet(int size)
{
    unsigned sets[1 << size];
    for (unsigned down = 0; down < 1U << size; down++) {
        bool failed[size];
        int members[size];
        for (int rank = 0; rank < size; rank++)
            failed[rank] = down >> rank & 1;
        sets[down] = 0;
        for (int count = lmx_tree_quorum_without(size, 0, failed, members); count-- > 0;)
            sets[down] |= 1U << members[count];
        CHECK(!(sets[down] & down), "a failed member");
        for (unsigned other = 0; sets[down] && other < down; other++)
            CHECK(!sets[other] || sets[other] & sets[down], "N=%d: %x and %x", size, down, other);
    }
}

int main(void)
{
    for (int size = 1; size <= 300; size++) {
        lmx_quorum_report cyclic = examine(LMX_CYCLIC, size);
        CHECK(cyclic.smallest == cyclic.largest && cyclic.least_load == cyclic.most_load, "N=%d",
              size);
        CHECK(1 << examine(LMX_PATHS, size).largest <= 2 * size, "N=%d", size);
        CHECK(examine(LMX_GRID, size).largest < 2 * lmx_grid_side(LMX_GRID, size), "N=%d", size);
    }
    for (int q = 3; q <= 23; q += 2) {
        lmx_quorum_report billiard = examine(LMX_BILLIARD, (q * q - 1) / 2);
        CHECK(billiard.smallest == q && billiard.largest == q, "q=%d", q);
        CHECK_EQUAL(billiard.least_load == billiard.most_load, q == 3);
    }
    const int sizes[][2] = {{7, 3},  {13, 4},   {21, 5},   {31, 6},   {57, 8},
                            {73, 9}, {100, 12}, {256, 20}, {1024, 39}};
    for (int i = 0; i < LMX_LENGTH(sizes); i++)
        CHECK_EQUAL(examine(LMX_CYCLIC, sizes[i][0]).largest, sizes[i][1]);
    for (int size = 1; size <= 11; size++)
        substitutes_meet(size);
    notices_broken_quorums();
    return 0;
}
