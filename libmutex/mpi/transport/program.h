#ifndef LMX_PROGRAM_H
#define LMX_PROGRAM_H

/* As it was started, without its folder. */
const char *lmx_program_name(void);

#endif
