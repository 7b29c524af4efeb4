/* lmx show */
#include "cli/status.h"
#include "formats/output.h"
#include "trace/folder.h"
#include "trace/load.h"

#include <dirent.h>
#include <errno.h>

static bool load_file(run_loader *loader, const char *path, lmx_error *error)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!in)
        return lmx_fail(error, "%s: %s", path, strerror(errno));
    bool loaded = loader_add(loader, in, path, error);
    fclose(in);
    return loaded;
}

static int is_trace(const struct dirent *entry)
{
    return lmx_is_trace_name(entry->d_name);
}

static bool load_path(run_loader *loader, const char *path, lmx_error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_trace, alphasort);
    if (count < 0)
        return load_file(loader, path, error);
    bool loaded = count || lmx_fail(error,
                                    "%s: there is no trace here; run the program with "
                                    "LMX_TRACE set to this folder",
                                    path);
    for (int i = 0; i < count; i++) {
        lmx_text file = {0};
        lmx_text_printf(&file, "%s/%s", path, entries[i]->d_name);
        loaded = loaded && load_file(loader, file.at, error);
        lmx_text_free(&file);
        free(entries[i]);
    }
    free(entries);
    return loaded;
}

static int run_show(const options *o)
{
    const char *path = o->operands[0];
    output how;
    lmx_error error, late;

    if (!path) {
        lmx_error_set(&error, "lmx: name the folder that LMX_TRACE recorded, or a .jsonl file");
        return refuse(&error);
    }
    if (!output_choose(&how, o, &error))
        return refuse_usage(&error);
    lmx_run run = {.title = path};
    run_loader loader = {&run, option_text(o, "first") ? how.most_events : SIZE_MAX};
    bool loaded = load_path(&loader, path, &error);
    if (!loaded && run.log.events.count == RUN_MOST_EVENTS)
        lmx_error_append(&error, "; --first N takes only the first N of each rank");
    if (!loader_finish(&loader, &late) && loaded)
        loaded = lmx_fail(&error, "%s: %s", path, late.text);
    run_verdict verdict;
    if (loaded)
        verify_run(&run, &verdict);
    int status = loaded ? output_present(&how, &run, &verdict) : refuse(&error);
    run_free(&run);
    return status;
}

const command show_command = {
    .name = "show",
    .operands = "FOLDER|FILE",
    .purpose = "verify and explain what LMX_TRACE recorded",
    .about = "FOLDER is a program's LMX_TRACE; FILE is the output of --format jsonl.",
    .options = {rendering_options, look_options},
    .run = run_show,
    .most_operands = 1,
};
