/* The columns that text takes on a terminal. */
#ifndef LMX_REPORT_WIDTH_H
#define LMX_REPORT_WIDTH_H

#include <stddef.h>
#include <stdint.h>

int lmx_character_width(uint32_t c);
/* Returns its bytes. One that is not valid UTF-8 is a byte long, and reads as 0. */
size_t lmx_next_character(const char *text, uint32_t *character);
int lmx_text_width(const char *text, size_t bytes);

#endif
