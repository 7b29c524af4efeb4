/* Reads stored runs: one file from `--format jsonl`, or the files that a traced program wrote. */
#ifndef LMX_LOAD_H
#define LMX_LOAD_H

#include "trace/run.h"

#include <stdio.h>

typedef struct {
    lmx_run *run;
    size_t most_events; /* to take from each file */
    int files;
    struct rank_file *ranks; /* NULL unless each rank has a file of its own */
} run_loader;

/* Errors start with "name:line: ". */
bool loader_add(run_loader *loader, FILE *in, const char *name, lmx_error *error);
/* Orders and links the events. Call it whatever came before; the caller frees the run. */
bool loader_finish(run_loader *loader, lmx_error *error);

#endif
