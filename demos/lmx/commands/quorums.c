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
} request;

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
    if (option_text(o, "draw") && r->kind == LMX_CYCLIC)
        return lmx_fail(error, "cyclic quorums lie on no grid; --draw is for grid and billiard");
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

static void print_conditions(const lmx_layout *layout)
{
    lmx_quorum_report report = lmx_quorums_examine(layout);
    puts("\nMaekawa's conditions (exclusion needs the first two; the others spread the work "
         "evenly):");
    printf("  %-4s any two quorums meet\n", report.apart.a == LMX_NOBODY ? "yes" : "no");
    printf("  %-4s each process is in its own quorum\n",
           report.outsider == LMX_NOBODY ? "yes" : "no");
    print_evenness("all quorums have one size", report.smallest, report.largest);
    print_evenness("each process is in equally many", report.least_load, report.most_load);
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
        print_conditions(&r.layout);
    if (!r.as_json && r.kind != LMX_CYCLIC)
        draw(&r);
    lmx_layout_free(&r.layout);
    return EXIT_HELD;
}

static const option own_options[] = {
    {"from", "1", "number the processes from 1"},
    {"draw", "PROCESS", "whose quorum to draw on the grid (default: the first)"},
    {"format", "FORMAT", "text or jsonl, where --draw adds each one's row and column"},
    {0},
};

const command quorums_command = {
    .name = "quorums",
    .operands = "cyclic|grid|billiard N",
    .purpose = "Maekawa's quorums and their four conditions",
    .options = {own_options},
    .run = run_quorums,
    .most_operands = 2,
};
