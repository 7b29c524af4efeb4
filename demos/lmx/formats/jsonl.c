/* --format jsonl */
#include "formats/format.h"
#include "render/json_lines.h"

static bool render(const rendering *r, lmx_error *error)
{
    json_lines_write(r->out, r->run, r->how->hidden & HIDE_SUMMARY ? NULL : r->verdict);
    return true;
}

const output_format jsonl_format = {"jsonl", {".jsonl", ".ndjson"}, render, .selects = true};
