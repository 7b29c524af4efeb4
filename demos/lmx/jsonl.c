/* --format jsonl */
#include "output.h"
#include "trace/records.h"

bool render_jsonl(const rendering *r, lmx_error *error)
{
    records_write(r->out, r->run, r->how->hidden & HIDE_SUMMARY ? NULL : r->verdict);
    return true;
}
