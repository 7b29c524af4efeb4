/* The bubblewrap command that shows a program the system's tools, its own files, and no more. */
#ifndef LMX_GRADING_WALLS_H
#define LMX_GRADING_WALLS_H

#include "launch/confined.h"

/* `tools` are programs that must work inside. `hidden` are folders that must not show, wherever
 * they are. Both lists end with NULL. */
void walls_begin(word_list *walls, const char *const *tools, const char *const *hidden,
                 lmx_arena *memory);
/* Shows `path` as `name`, beside the folder "work", which is the only one that can be written. */
void walls_show(word_list *walls, const char *path, const char *name, lmx_arena *memory);

/* The whole path, or NULL. Only the second follows links. */
const char *path_of_program(const char *name, lmx_arena *memory);
const char *path_resolved(const char *path, lmx_arena *memory);

#endif
