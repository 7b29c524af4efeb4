/* Work for every core. */
#ifndef LMX_CORES_H
#define LMX_CORES_H

enum { PARTS = 64 };

/* Calls `work` for each part from 0 to PARTS - 1, from several threads. It must not allocate. */
void on_every_core(void (*work)(void *argument, int part), void *argument);

#endif
