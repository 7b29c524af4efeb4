/* A scratch folder that one process has to itself, and that its children use as TMPDIR. */
#ifndef LMX_WORKPLACE_H
#define LMX_WORKPLACE_H

#include "base/error.h"

typedef struct {
    const char *folder; /* NULL unless it is open */
    int lock;
} workplace;

/* Waits while another process has it. */
bool workplace_open(workplace *w, const char *folder, lmx_error *error);
/* Whether a compiler and a test would find enough space. */
bool workplace_has_room(const workplace *w, lmx_error *error);
bool workplace_write(const char *path, const char *text, lmx_error *error);
void workplace_remove(const char *folder);
/* Removes it, with all that is in it. */
void workplace_close(workplace *w);

#endif
