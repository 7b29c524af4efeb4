/* Ranks that leave by _exit, which runs none of the library's code in them. */
#ifndef LMX_EXITS_H
#define LMX_EXITS_H

/* From now on, Open MPI 5 takes such a rank for dead, whatever its exit status. */
void lmx_hear_of_exits(void);

#endif
