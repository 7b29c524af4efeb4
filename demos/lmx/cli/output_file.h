/* Where results go: standard output, or a file that appears whole or not at all. */
#ifndef LMX_CLI_OUTPUT_FILE_H
#define LMX_CLI_OUTPUT_FILE_H

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>

/* Standard output as it was at the start. */
FILE *results(void);
/* From now on, anything else that is printed goes to standard error. */
void results_keep_apart(void);

/* Flushes them, and returns `status`, or that of a failure to write. */
int results_finish(int status);

/* Notes a file or trace folder that the command reads; "-" is standard input. */
void output_file_protect(const char *input);
/* Refuses to overwrite a protected input, a program, or a file whose ending shows that it is the
 * user's own, such as a source file. Opening a file checks this too. */
bool output_file_may_write(const char *path, lmx_error *error);

typedef struct {
    FILE *stream;
    const char *path;
    lmx_text draft;
} output_file;

/* With no path, it is results(). Only one can be open at a time. */
bool output_file_open(output_file *file, const char *path, lmx_error *error);
/* The same, for a name that lmx has chosen itself. */
bool output_file_create(output_file *file, const char *path, lmx_error *error);
bool output_file_close(output_file *file, bool keep, lmx_error *error);
bool output_file_write(const char *path, const char *text, lmx_error *error);
/* Unless it is there already. */
bool output_folder_make(const char *path, lmx_error *error);

#endif
