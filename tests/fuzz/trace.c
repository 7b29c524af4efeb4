/* Reads any bytes as stored traces, with a new file at each "begin", and judges what passes. */
#include "render/json_lines.h"
#include "render/phrase.h"
#include "trace/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(const lmx_run *run)
{
    run_verdict verdict;
    lmx_text text = {0};
    verify_run(run, &verdict);
    json_lines_add_summary(&text, run, &verdict);
    run_write_begin(run, &text);
    for (size_t i = 0; i < run->log.events.count; i++) {
        phrase_event(&text, run, i);
        phrase_sends(&text, run, i);
        phrase_variables(&text, run->log.events.at[i].state, false);
        lmx_write_event(&text, &run->log.events.at[i]);
    }
    lmx_text_free(&text);
    verdict_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char begin[] = "{\"event\":\"begin\"";
    lmx_run run = {0};
    run_loader loader = {&run, SIZE_MAX};
    lmx_error error;
    bool valid = true;
    for (size_t start = 0, end = 1; valid && start < size; start = end++) {
        while (end < size &&
               (size - end < strlen(begin) || memcmp(data + end, begin, strlen(begin)) != 0))
            end++;
        FILE *in = fmemopen((void *)(data + start), end - start, "r");
        valid = loader_add(&loader, in, "fuzz", &error);
        fclose(in);
    }
    if (loader_finish(&loader, &error) && valid)
        use(&run);
    run_free(&run);
    return 0;
}
