/* --format html: the viewer and the run, in one file. */
#include "cli/embedded.h"
#include "formats/format.h"
#include "render/page_data.h"

#define DATA_MARK "/*DATA*/"

static bool render(const rendering *r, lmx_error *error)
{
    if (!output_fits(r, PAGE_MOST_EVENTS, error))
        return false;
    if (r->run->size > PAGE_MOST_PROCESSES)
        return lmx_fail(error, "lmx: a page shows at most %d processes; try --format perfetto",
                        PAGE_MOST_PROCESSES);
    const char *page = viewer_files[0].text, *mark = strstr(page, DATA_MARK);
    lmx_text data = {0};
    page_data_add(&data, r->run, r->how->hidden & HIDE_SUMMARY ? NULL : r->verdict);
    fwrite(page, 1, (size_t)(mark - page), r->out);
    lmx_write_string(&data, "only", r->how->selection.only);
    lmx_write_string(&data, "lock", r->how->selection.lock);
    lmx_write_string(&data, "ranks", r->how->selection.ranks);
    fprintf(r->out, "{\"clocks\":%s,\"objects\":%s}%s",
            r->how->hidden & HIDE_CLOCKS ? "false" : "true", data.at, mark + strlen(DATA_MARK));
    lmx_text_free(&data);
    return true;
}

const output_format html_format = {"html", {".html", ".htm"}, render, .selects = true};
