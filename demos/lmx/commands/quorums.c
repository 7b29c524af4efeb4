/* lmx quorums */
#include "layout/quorums.h"
#include "cli/options.h"
#include "cli/status.h"
#include "layout/generate.h"
#include "trace/run.h"

#include <stdio.h>

typedef struct {
    int kind, from, drawn;
    bool as_json, with_cells;
    lmx_layout layout;
    bool failed[RUN_MOST_PROCESSES], any_failed;
} request;

static bool lies_on_a_grid(const request *r)
{
    return r->kind == LMX_GRID || r->kind == LMX_BILLIARD;
}

static bool read_failed(request *r, const char *list, int size, int from, lmx_error *error)
{
    if (list && r->kind != LMX_PATHS)
        return lmx_fail(error, "only tree quorums have substitutes; leave out --failed");
    for (char *end; list && *(list += strspn(list, ", ")); list = end) {
        long rank = strtol(list, &end, 10);
        if (end == list || rank < from || rank >= size + from)
            return lmx_fail(error, "--failed takes processes from %d to %d, as in 1,2", from,
                            size - 1 + from);
        r->failed[rank - from] = r->any_failed = true;
    }
    return true;
}

static bool read_request(const options *o, request *r, lmx_error *error)
{
    static const char *const formats[] = {"text", "jsonl", NULL};
    int64_t size, from = 0;
    int format = 0;
    if (!o->operands[1])
        return lmx_fail(error,
                        "give a kind and a number of processes, as in \"lmx quorums billiard 12\"");
    r->kind = lmx_choose("kind of quorums", o->operands[0], lmx_quorum_names, error);
    if (r->kind < 0 || !option_number(o, "from", 0, 1, &from, error) ||
        !option_choice(o, "format", formats, &format, error))
        return false;
    if (!lmx_parse_number(o->operands[1], 1, RUN_MOST_PROCESSES, &size))
        return lmx_fail(error, "the number of processes must be from 1 to %d, not \"%.64s\"",
                        RUN_MOST_PROCESSES, o->operands[1]);
    int64_t drawn = from;
    if (!option_number(o, "draw", from, size - 1 + from, &drawn, error))
        return false;
    if (option_text(o, "draw") && !lies_on_a_grid(r))
        return lmx_fail(error, "%s quorums lie on no grid; --draw is for grid and billiard",
                        lmx_quorum_names[r->kind]);
    if (!read_failed(r, option_text(o, "failed"), (int)size, (int)from, error))
        return false;
    r->from = (int)from;
    r->drawn = (int)(drawn - from);
    r->as_json = format;
    r->with_cells = format && option_text(o, "draw");
    lmx_layout_open(&r->layout, (int)size, LMX_QUORUMS);
    return lmx_layout_generate(&r->layout, r->kind, 0, error);
}

static int digits(const request *r)
{
    return snprintf(NULL, 0, "%d", r->layout.size - 1 + r->from);
}

static void print_cell(const request *r, int rank)
{
    int side = lmx_grid_side(r->kind, r->layout.size), cell = 0;
    while (lmx_grid_cell(r->kind, r->layout.size, cell / side, cell % side) != rank)
        cell++;
    printf(",\"row\":%d,\"column\":%d", cell / side, cell % side);
}

static void print_quorum(const request *r, int rank)
{
    lmx_group quorum = r->layout.links[rank];
    if (r->as_json)
        printf("{\"rank\":%d,\"quorum\":[", rank + r->from);
    else
        printf("  %*d:", digits(r), rank + r->from);
    for (int i = 0; i < quorum.count; i++)
        printf("%s%*d",
               !r->as_json ? " "
               : i         ? ","
                           : "",
               r->as_json ? 0 : digits(r), quorum.ranks[i] + r->from);
    fputs(r->as_json ? "]" : "", stdout);
    if (r->with_cells)
        print_cell(r, rank);
    puts(r->as_json ? "}" : "");
}

static void print_evenness(const char *condition, int least, int most)
{
    printf(least == most ? "  yes  %s: %d" : "  no   %s: %d", condition, least);
    if (least != most)
        printf(" to %d", most);
    putchar('\n');
}

static void print_conditions(const request *r)
{
    const lmx_layout *layout = &r->layout;
    lmx_quorum_report report = lmx_quorums_examine(layout);
    puts("\nMaekawa's conditions (exclusion needs the first two; the others spread the work "
         "evenly):");
    printf("  %-4s any two quorums meet\n", report.apart.a == LMX_NOBODY ? "yes" : "no");
    printf("  %-4s each process is in its own quorum\n",
           report.outsider == LMX_NOBODY ? "yes" : "no");
    print_evenness("all quorums have one size", report.smallest, report.largest);
    print_evenness("each process is in equally many", report.least_load, report.most_load);
    lmx_edge nested = lmx_quorums_find_nested(layout);
    if (nested.a == LMX_NOBODY)
        puts("\nThe system is minimal: no quorum contains another.");
    else
        printf("\nThe system is not minimal: the quorum of %d contains that of %d.\n",
               nested.a + r->from, nested.b + r->from);
}

static void print_members(const request *r, int *members, int count)
{
    count = lmx_sort_ranks(members, count);
    for (int i = 0; i < count; i++)
        printf(" %d", members[i] + r->from);
    putchar('\n');
}

static void print_substitutes(request *r)
{
    int size = r->layout.size, members[(unsigned)size],
        count = lmx_tree_quorum_without(size, 0, r->failed, members);
    if (r->any_failed) {
        fputs(count ? "\nA quorum without the failed:" : "\nNo quorum is left without the failed.",
              stdout);
        print_members(r, members, count);
        return;
    }
    puts("\nIf a process fails, a path from each of its two children takes its place and that of "
         "all below it:");
    for (int rank = 0; 2 * rank + 2 < size; rank++) {
        r->failed[rank] = true;
        printf("  %*d fails, substitutes:", digits(r), rank + r->from);
        print_members(r, members, lmx_tree_quorum_without(size, rank, r->failed, members));
        r->failed[rank] = false;
    }
    puts("Any other has no substitutes, so a quorum must take another path. --failed shows one.");
}

static void draw(const request *r)
{
    int size = r->layout.size, side = lmx_grid_side(r->kind, size);
    lmx_group quorum = r->layout.links[r->drawn];
    printf("\nThe quorum of (%d), with its other members in [ ]; --draw chooses another:\n",
           r->drawn + r->from);
    for (int row = 0; row < side && (r->kind == LMX_BILLIARD || row * side < size); row++) {
        putchar(' ');
        for (int column = 0; column < side; column++) {
            int rank = lmx_grid_cell(r->kind, size, row, column);
            const char *marks = rank == r->drawn                                  ? "()"
                                : lmx_find(quorum.ranks, quorum.count, rank) >= 0 ? "[]"
                                                                                  : "  ";
            if (rank == LMX_NOBODY)
                printf("  %*s ", digits(r), ".");
            else
                printf(" %c%*d%c", marks[0], digits(r), rank + r->from, marks[1]);
        }
        putchar('\n');
    }
}

static int run_quorums(const options *o)
{
    request r = {0};
    lmx_error error;
    if (!read_request(o, &r, &error)) {
        lmx_layout_free(&r.layout);
        return refuse_usage(&error);
    }
    if (!r.as_json)
        printf("%s quorums for N = %d:\n", lmx_quorum_names[r.kind], r.layout.size);
    for (int rank = 0; rank < r.layout.size; rank++)
        print_quorum(&r, rank);
    if (!r.as_json)
        print_conditions(&r);
    if (!r.as_json && r.kind == LMX_PATHS)
        print_substitutes(&r);
    if (!r.as_json && lies_on_a_grid(&r))
        draw(&r);
    lmx_layout_free(&r.layout);
    return EXIT_HELD;
}

static const option own_options[] = {
    {"from", "1", "number the processes from 1"},
    {"draw", "PROCESS", "whose quorum to draw on the grid (default: the first)"},
    {"failed", "LIST", "of a tree: find a quorum without these processes"},
    {"format", "FORMAT", "text or jsonl, where --draw adds each one's row and column"},
    {0},
};

const command quorums_command = {
    .name = "quorums",
    .operands = "KIND N",
    .purpose = "Maekawa's quorums and their conditions",
    .about = "KIND is cyclic, grid, billiard or tree.",
    .options = {own_options},
    .run = run_quorums,
    .most_operands = 2,
};
