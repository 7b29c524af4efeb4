/* Reads any bytes as the files of `lmx record`, with a new file at each header, and judges them. */
#include "recording/announcements.h"
#include "recording/read.h"
#include "recording/sections.h"
#include "render/excerpt.h"
#include "render/json_lines.h"
#include "render/phrase.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void judge(lmx_run *run, size_t variant)
{
    static const char *const sources[] = {"ask", "(\\d)?.?.?(ent)", "(\\d)?.?.?(lea)"};
    static section_rules rules;
    section_lines found = {0};
    lmx_error error;
    for (int kind = 0; kind < LINE_KINDS && !rules.patterns[kind].source; kind++)
        pattern_compile(&rules.patterns[kind], sources[kind], &error);
    rules.capacity = 1 + (int)(variant & 1);
    rules.resource = variant & 2 ? 1 : 0;
    rules.units = variant & 4 ? 1 : 0;
    rules.group = variant & 8 ? 1 : 0;
    if (sections_prepare(run, &error) && rules_read_lines(&rules, run, &found, &error) &&
        sections_mark(run, &rules, &found, &error)) {
        run_verdict verdict;
        lmx_text text = {0};
        static election_rules election = {.dead_rank = LMX_NOBODY, .highest_wins = true};
        if (!election.announces.source && pattern_compile(&election.announces, "(.)..ask", &error))
            pattern_compile(&election.dies, "lea", &error);
        if (variant & 16)
            announcements_mark(run, &election);
        run->least_entries = run->most_messages =
            (run_demand){variant & 32 ? 1 : 0, "", 2, LMX_NOBODY, LMX_NOBODY};
        rules_all_matched(&rules, run, &found, &error);
        verify_run(run, &verdict);
        json_lines_add_summary(&text, run, &verdict);
        free(excerpt_choose(run, &verdict));
        for (size_t i = 0; i < run->log.events.count; i++)
            phrase_step(&text, run, i);
        lmx_text_free(&text);
        verdict_free(&verdict);
    }
    section_lines_free(&found);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    job_recording job = {0};
    tag_names tags = {0};
    lmx_run run = {0};
    lmx_error error;
    bool valid = size;
    for (size_t start = 0, end = 1; valid && start < size; start = end++) {
        while (end < size && (size - end < strlen(TAPE_MAGIC) ||
                              memcmp(data + end, TAPE_MAGIC, strlen(TAPE_MAGIC)) != 0))
            end++;
        FILE *in = fmemopen((void *)(data + start), end - start, "r");
        valid = recording_add(&job, in, "fuzz", &error);
        fclose(in);
    }
    if (valid) {
        tags_parse(&tags, json_string(recording_options(&job), "tags"), &error);
        valid = recording_to_run(&job, &tags, 0, &run, &error);
    }
    size_t variant = valid ? (size_t)data[offsetof(tape_header, code)] : 0;
    recording_free(&job);
    tags_free(&tags);
    if (valid)
        judge(&run, variant);
    run_free(&run);
    return 0;
}
