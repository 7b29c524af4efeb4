#include "layout/quorums.h"

#include "layout/covers.h"

/* ---- Cyclic: one set of offsets, shifted round ---- */

static int ruler_length(int r, int s)
{
    return 4 * r * r + 8 * r + 3 + s * (4 * r + 3);
}

/* A Wichmann ruler measures every distance up to its length, and half of N is enough mod N. */
static int wichmann_marks(int size, int *marks)
{
    int r = 0, s = size;
    for (int try_r = 0; ruler_length(try_r, 0) < size; try_r++) {
        int missing = size / 2 - ruler_length(try_r, 0), step = 4 * try_r + 3;
        int try_s = missing > 0 ? (missing + step - 1) / step : 0;
        if (4 * try_r + try_s < 4 * r + s) {
            r = try_r;
            s = try_s;
        }
    }
    const struct {
        int gap, times;
    } runs[] = {{1, r}, {r + 1, 1}, {2 * r + 1, r}, {4 * r + 3, s}, {2 * r + 2, r + 1}, {1, r}};
    int count = 1;
    marks[0] = 0;
    for (int run = 0; run < LMX_LENGTH(runs); run++)
        for (int i = 0; i < runs[run].times; i++, count++)
            marks[count] = marks[count - 1] + runs[run].gap;
    return count;
}

static int cyclic_quorum(int size, int rank, int *members)
{
    int count = 1;
    members[0] = 0;
    if (size > LARGEST_COVERED)
        count = wichmann_marks(size, members);
    else
        for (const unsigned char *offset = covers[size]; *offset; offset++)
            members[count++] = *offset;
    for (int i = 0; i < count; i++)
        members[i] = (members[i] + rank) % size;
    return count;
}

/* ---- Grid: a row and a column ---- */

static int billiard_size(int side)
{
    return (side * side - 1) / 2;
}

int lmx_grid_side(int kind, int size)
{
    int side = 1;
    if (kind == LMX_BILLIARD)
        while (billiard_size(side) < size)
            side += 2;
    else
        while (side * side < size)
            side++;
    return side;
}

static int billiard_cell(int side, int row, int column)
{
    return (row + column) % 2 ? (row * side + column) / 2 : LMX_NOBODY;
}

int lmx_grid_cell(int kind, int size, int row, int column)
{
    int side = lmx_grid_side(kind, size);
    int rank = kind == LMX_BILLIARD ? billiard_cell(side, row, column) : row * side + column;
    return rank < size ? rank : LMX_NOBODY;
}

static int grid_quorum(int size, int rank, int *members)
{
    int side = lmx_grid_side(LMX_GRID, size), count = 0;
    for (int i = 0; i < side; i++) {
        int in_row = rank / side * side + i, in_column = i * side + rank % side;
        if (in_row < size)
            members[count++] = in_row;
        if (in_column < size)
            members[count++] = in_column;
    }
    return count;
}

/* ---- Billiard (Agrawal, Egecioglu and El Abbadi): a ball's path across a chequered board ---- */

static int billiard_quorum(int size, int rank, int *members)
{
    int q = lmx_grid_side(LMX_BILLIARD, size);
    int i = (2 * rank + 1) / q + 1, j = (2 * rank + 1) % q + 1; /* from 1, as in the paper */
    bool upper = i + j < q + 1;
    int row = upper ? i + j - 1 : q, column = upper ? 1 : i + j - q;
    const struct {
        int down, right, steps;
    } legs[] = {
        {-1, 1, upper ? j - 1 : q - i},
        {upper ? 1 : -1, upper ? 1 : -1, upper ? q + 1 - i - j : i + j - q - 1},
        {-1, 1, upper ? i - 1 : q - j},
    };
    int count = 0;
    members[count++] = billiard_cell(q, row - 1, column - 1);
    for (int leg = 0; leg < LMX_LENGTH(legs); leg++) {
        for (int step = 0; step < legs[leg].steps; step++) {
            row += legs[leg].down;
            column += legs[leg].right;
            members[count++] = billiard_cell(q, row - 1, column - 1);
        }
    }
    return count;
}

/* ---- Tree (Agrawal and El Abbadi): a path from the root to a leaf; r has children 2r+1 and 2r+2
 * ---- */

static int path_quorum(int size, int rank, int *members)
{
    int count = 0;
    while (2 * rank + 1 < size)
        rank = 2 * rank + 1;
    for (; rank > 0; rank = (rank - 1) / 2)
        members[count++] = rank;
    members[count++] = 0;
    return count;
}

int lmx_tree_quorum_without(int size, int top, const bool *failed, int *members)
{
    int left = 2 * top + 1, right = left + 1, count = 0;
    if (top >= size)
        return 0;
    if (failed[top]) {
        int first = lmx_tree_quorum_without(size, left, failed, members);
        int second = first ? lmx_tree_quorum_without(size, right, failed, members + first) : 0;
        return second ? first + second : 0;
    }
    members[0] = top;
    for (int child = left; child <= right && !count; child++)
        count = lmx_tree_quorum_without(size, child, failed, members + 1);
    return count || left >= size ? 1 + count : 0;
}

bool lmx_quorums_fit(int kind, int size, lmx_error *error)
{
    int side = lmx_grid_side(LMX_BILLIARD, size);
    if (kind != LMX_BILLIARD || billiard_size(side) == size)
        return true;
    lmx_error_set(error, "billiard quorums need (q*q-1)/2 processes for an odd q, not %d; ", size);
    if (side > 3)
        lmx_error_append(error, "the nearest that fit are %d and %d", billiard_size(side - 2),
                         billiard_size(side));
    else
        lmx_error_append(error, "the nearest that fits is %d", billiard_size(side));
    return false;
}

size_t lmx_quorum_room(int size)
{
    return 2 * (size_t)lmx_grid_side(LMX_GRID, size) + LARGEST_COVER;
}

int lmx_quorum(int kind, int size, int rank, int *members)
{
    switch (kind) {
    case LMX_GRID: return grid_quorum(size, rank, members);
    case LMX_BILLIARD: return billiard_quorum(size, rank, members);
    case LMX_PATHS: return path_quorum(size, rank, members);
    default: return cyclic_quorum(size, rank, members);
    }
}

/* ---- The conditions ---- */

static bool meets(const bool *marked, lmx_group quorum)
{
    for (int i = 0; i < quorum.count; i++)
        if (marked[quorum.ranks[i]])
            return true;
    return false;
}

static void widen(int *least, int *most, int value)
{
    *least = value < *least ? value : *least;
    *most = value > *most ? value : *most;
}

lmx_edge lmx_quorums_find_nested(const lmx_layout *layout)
{
    for (int a = 0; a < layout->size; a++) {
        for (int b = 0; b < layout->size; b++) {
            lmx_group outer = layout->links[a], inner = layout->links[b];
            int found = 0;
            for (int i = 0; inner.count < outer.count && i < outer.count && found < inner.count;
                 i++)
                found += outer.ranks[i] == inner.ranks[found];
            if (found == inner.count)
                return (lmx_edge){a, b};
        }
    }
    return (lmx_edge){LMX_NOBODY, LMX_NOBODY};
}

lmx_quorum_report lmx_quorums_examine(const lmx_layout *layout)
{
    int size = layout->size;
    lmx_quorum_report report = {{LMX_NOBODY, LMX_NOBODY}, LMX_NOBODY, size, 0, size, 0};
    bool *marked = lmx_allocate((size_t)size, sizeof(bool));
    for (int a = 0; a < size; a++) {
        lmx_group quorum = layout->links[a];
        memset(marked, 0, (size_t)size);
        for (int i = 0; i < quorum.count; i++)
            marked[quorum.ranks[i]] = true;
        if (!marked[a] && report.outsider == LMX_NOBODY)
            report.outsider = a;
        for (int b = a + 1; b < size && report.apart.a == LMX_NOBODY; b++)
            if (!meets(marked, layout->links[b]))
                report.apart = (lmx_edge){a, b};
        widen(&report.smallest, &report.largest, quorum.count);
        widen(&report.least_load, &report.most_load, layout->linked_from[a]);
    }
    free(marked);
    return report;
}
